"""The benchmark on PostgreSQL."""

import contextlib
import functools
import re
import struct
import tempfile
from collections.abc import Callable
from pathlib import Path

from bench import snapshots
from bench.contender import OUTPUT_FOLDER, Contender, Drain, Run, time_command, time_process
from bench.counting import count_framed_records, count_json_records
from bench.pipelines import Pipelines
from bench.scene import Scene, Workload
from harness.postgres import Postgres
from harness.postgres_database import PostgresDatabase
from harness.process import Command, Process
from harness.properties import Properties

_TABLE = "public.orders"

_CREATE = f"""
    CREATE TABLE {_TABLE} (
        id bigint PRIMARY KEY, customer int NOT NULL, reference uuid NOT NULL,
        status varchar(16) NOT NULL, total numeric(12,2) NOT NULL, weight float8,
        paid bool NOT NULL, placed timestamptz NOT NULL, due date, note text)
"""

_INSERT = f"""
    INSERT INTO {_TABLE}
    SELECT n, n * 7919 %% 100000, md5(n::text)::uuid, (ARRAY['new', 'paid', 'shipped'])[n %% 3 + 1],
           n * 37 %% 1000000 / 100.0, n %% 9973 / 7.0, n %% 2 = 0,
           timestamptz '2031-01-01' + n * interval '1.000123 s',
           date '2031-01-01' + (n %% 365)::int,
           CASE WHEN n %% 10 > 0 THEN 'leave at door ' || md5(n::text) END
    FROM generate_series(%s::bigint, %s::bigint) n
"""

_SETTINGS: Properties = {"shared_buffers": "512MB", "max_wal_size": "8GB", "autovacuum": False}


def set_scene(cleanup: contextlib.ExitStack, workload: Workload) -> Scene:
    database = cleanup.enter_context(Postgres(_SETTINGS)).database()
    database.execute(f"{_CREATE}; CREATE PUBLICATION orders FOR TABLE {_TABLE}")
    tables = {"table.include.list": snapshots.table_list(_TABLE, workload)}
    pipelines = Pipelines(database, _TABLE, cleanup, workload, tables)

    def through_plugin(form: str, count: Callable[[Path], int]) -> Callable[[str], Drain]:
        options = {"format": form, "table.include.list": _TABLE}
        return functools.partial(_recvlogical, database, "rowcast", options, count)

    through_pgoutput = functools.partial(
        _recvlogical,
        database,
        "pgoutput",
        {"proto_version": 1, "publication_names": "orders"},
        functools.partial(_count_pgoutput_inserts, database),
    )
    count_frames = functools.partial(count_framed_records, database.program)
    contenders = [
        Contender("pgoutput", through_pgoutput),
        Contender("plugin-avro", through_plugin("avro", count_frames), ("pgoutput",), 3),
        Contender("plugin-json", through_plugin("json", count_json_records), ("pgoutput",)),
        Contender("rowcast-stdout-avro", pipelines.rowcast_to_standard_output, ("pgoutput",)),
        *pipelines.into_kafka(target_ratio=5),
    ]
    if workload.is_snapshot:
        floor = Contender("copy-binary", lambda _: _copy(database))
        contenders = snapshots.contenders(pipelines, workload, floor)
    version = f"PostgreSQL {database.value('SHOW server_version')}"
    return Scene(version, contenders, functools.partial(_write_rows, database))


def _write_rows(database: PostgresDatabase, workload: Workload, rows: int) -> None:
    step = workload.rows_per_transaction
    with database.connect() as connection:
        for first in range(1, rows + 1, step):
            connection.execute(_INSERT, (first, min(first + step - 1, rows)))
        for table, query in snapshots.small_tables(_TABLE, workload, rows):
            connection.execute(f"CREATE TABLE {table} (LIKE {_TABLE} INCLUDING ALL)")
            connection.execute(f"INSERT INTO {table} {query}")
        # Or the first reader of the table would pay for its hint bits.
        if workload.is_snapshot:
            connection.execute("VACUUM ANALYZE")
        connection.execute("CHECKPOINT")


def _copy(database: PostgresDatabase) -> Drain:
    statement = f"COPY {_TABLE} TO STDOUT (FORMAT binary)"
    command: Command = [database.bindir / "psql", "--no-psqlrc", f"--command={statement}"]
    # A row opens with its number of columns, its id, and the length of the next value.
    opening = re.compile(rb"\0\x0a\0\0\0\x08.{8}\0\0\0\x04", re.DOTALL)
    return lambda _: time_command(
        command, database.env, lambda file: len(opening.findall(file.read_bytes()))
    )


def _recvlogical(
    database: PostgresDatabase,
    plugin: str,
    options: Properties,
    count: Callable[[Path], int],
    slot: str,
) -> Drain:
    database.create_slot(slot, plugin)

    def drain(_rows: int) -> Run:
        with tempfile.TemporaryDirectory(prefix="rowcast-bench-", dir=OUTPUT_FOLDER) as folder:
            file, log = Path(folder, "changes"), Path(folder, "pg_recvlogical.log")
            command = database.recvlogical_command(slot, options, file)
            _, seconds, _ = time_process(lambda: Process(command, log, env=database.env))
            return Run(seconds, count(file))

    return drain


def _count_pgoutput_inserts(database: PostgresDatabase, file: Path) -> int:
    # pg_recvlogical ends each message with a newline; an insert starts with I, the table and N.
    opening = struct.pack(
        ">2sIc", b"\nI", database.value(f"SELECT '{_TABLE}'::regclass::oid"), b"N"
    )
    return file.read_bytes().count(opening)
