"""A commit can be in the stream before any query sees it. A table is not read meanwhile."""

import contextlib
from concurrent.futures import ThreadPoolExecutor

from scenarios.events import operations, rows
from scenarios.mysql.servers import global_setting
from scenarios.on_demand.asking import ask, begin, create_stock, on_every_server, qualified
from scenarios.runs import JSON_OUTPUT, printed


@contextlib.contextmanager
def awaiting_a_replica(source):
    """Commits that write are logged, and then wait until the block ends."""
    if source.program == "rowcast-pg":
        source.execute(
            "ALTER SYSTEM SET synchronous_standby_names = absent; SELECT pg_reload_conf();"
        )
        try:
            # The checkpointer must have heard of it too.
            source.execute("CHECKPOINT")
            yield
        finally:
            source.execute("ALTER SYSTEM RESET synchronous_standby_names; SELECT pg_reload_conf();")
        return
    side = "master" if source.is_mariadb else "source"
    if not source.is_mariadb:
        source.query("INSTALL PLUGIN rpl_semi_sync_source SONAME 'semisync_source.so'")
    with contextlib.ExitStack() as settings:
        if not source.is_mariadb:
            settings.callback(source.query, "UNINSTALL PLUGIN rpl_semi_sync_source")
        for name, value in ("wait_point", "AFTER_SYNC"), ("timeout", 60_000), ("enabled", 1):
            settings.enter_context(global_setting(source, f"rpl_semi_sync_{side}_{name}", value))
        yield


@on_every_server
def test_a_chunk_waits_for_a_commit_that_is_only_in_the_log(source, relay):
    create_stock(source, 1)
    begin(relay)
    run = relay.start(*JSON_OUTPUT)
    with ThreadPoolExecutor() as pool, awaiting_a_replica(source):
        pool.submit(source.query, "UPDATE stock SET version = 1")
        run.wait_until(lambda: printed(run), "the update")
        assert source.value("SELECT version FROM stock") == 0
        ask(relay, qualified(source, "stock"))
        run.wait_for_log("not yet visible")
    run.wait_until(lambda: len(printed(run)) == 2, "the row")
    assert operations(printed(run)) == ["u", "r"]
    assert [row["version"] for row in rows(printed(run))] == [1, 1]
