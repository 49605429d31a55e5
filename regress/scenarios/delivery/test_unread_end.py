"""The end of a connection waits in line behind the data that is not read yet."""

from scenarios.delivery.sessions import end_sessions
from scenarios.on_demand.asking import on_postgres
from scenarios.runs import wait_for_kafka

AN_HOUR = 3_600_000


@on_postgres
def test_an_instance_with_a_backlog_notices_that_its_lock_is_lost(source, relay, kafka, name):
    source.execute(
        f"ALTER DATABASE {source.name} SET wal_sender_timeout = 0;"
        "CREATE TABLE pages (id int PRIMARY KEY, body text);"
    )
    relay.config |= {
        "status.update.interval.ms": AN_HOUR,
        "source.silence.timeout.ms": AN_HOUR,
        "producer.buffer.memory": 2_000_000,
    }
    old = relay.start()
    source.execute("INSERT INTO pages VALUES (0, '')")
    wait_for_kafka(old, kafka, name, 1)
    with kafka.process.frozen():
        source.execute(
            "INSERT INTO pages SELECT n, repeat('x', 100000) FROM generate_series(1, 800) n"
        )
        blocked = "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'WalSenderWriteData'"
        old.wait_until(lambda: all(source.query(blocked) for _ in range(20)), "full buffers")
        # After the first signal the walsender waits to send its last message, and keeps the lock.
        old.wait_until(
            lambda: end_sessions(source, relay) or not source.is_streaming(name),
            "its session's end",
        )
        old.wait_until(lambda: "nothing more is sent" in old.stderr, "it to stop", timeout=30)
