"""The contenders of the workloads that read tables, and not the log."""

from collections.abc import Iterator
from dataclasses import replace

from bench.contender import Contender, Drain, Run
from bench.pipelines import Pipelines
from bench.scene import Workload


def contenders(pipelines: Pipelines, workload: Workload, floor: Contender) -> list[Contender]:
    """`floor` is the database's own quickest way to hand one table to a client."""
    to_standard_output = Contender("rowcast-stdout-avro", pipelines.rowcast_to_standard_output)
    # In Kafka, the broker's time to create a topic for each table would be what is measured.
    if workload.tables > 1:
        return [to_standard_output]
    kafka = {c.name: replace(c, warm_up_runs=0) for c in pipelines.into_kafka(target_ratio=10)}
    return [
        floor,
        replace(to_standard_output, baselines=(floor.name,), target_ratio=1 / 1.5),
        # Each of these takes minutes.
        _once_warm(kafka["debezium-kafka-json"]),
        _once_warm(kafka["debezium-kafka-avro"]),
        kafka["rowcast-kafka-json"],
        kafka["rowcast-kafka-avro"],
    ]


def table_list(table: str, workload: Workload) -> str:
    return f"{table}_[0-9]+" if workload.tables > 1 else table


def small_tables(table: str, workload: Workload, rows: int) -> Iterator[tuple[str, str]]:
    """The name of each table that the rows of `table` are shared out to, and a query for them."""
    count = workload.tables
    for number in range(count if count > 1 else 0):
        ids = f"id > {rows * number // count} AND id <= {rows * (number + 1) // count}"
        yield f"{table}_{number}", f"SELECT * FROM {table} WHERE {ids}"


def _once_warm(debezium: Contender) -> Contender:
    """A snapshot that is given up after a fifth of the rows warms its JVM and the broker's."""

    def start_capture(name: str) -> Drain:
        warm_up, timed = debezium.start_capture(f"warm{name}"), debezium.start_capture(name)

        def drain(rows: int) -> Run:
            warm_up(rows // 5 + 1)
            return timed(rows)

        return drain

    return replace(debezium, start_capture=start_capture, runs_once=True)
