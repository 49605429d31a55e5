"""GTIDs carry a run over to the promoted replica."""

import shutil

import pytest

from harness.mysql import MariaDb, MySql
from harness.proxy import Proxy
from harness.replicas import Replication
from harness.server import free_port
from harness.topics import read_json
from scenarios.events import column, rows
from scenarios.failover.steps import (
    EXACTLY_ONCE,
    LARGE,
    NEVER_STORING,
    QUICK_RETRIES,
    assert_stops_and_heals,
    begin_large_transaction,
    insert,
)
from scenarios.load import assert_counted_in_order, counting_on, counting_up
from scenarios.mysql.binlog import purge_log, reset_log
from scenarios.on_demand.asking import ask, read_rows
from scenarios.runs import (
    JSON_OUTPUT,
    NEEDS_A_PERSON,
    OTHER_FAILURE,
    assert_run_stops,
    assert_stops,
    catch_up,
    frozen,
    printed,
    wait_for_id,
    wait_for_kafka,
)

long = pytest.mark.long


@pytest.fixture(scope="module", params=["mysql", pytest.param("mariadb", marks=long)])
def servers(request):
    # Leaves the tests out where the server is not installed.
    request.getfixturevalue(request.param)
    replication = Replication(MySql if request.param == "mysql" else MariaDb)
    with replication.source, replication.replica:
        yield replication


@pytest.fixture
def pair(servers):
    servers.start_afresh("shop")
    servers.source.database("shop").query("CREATE TABLE steps (id int PRIMARY KEY)")
    servers.await_replica()
    return servers


@pytest.fixture
def address(pair):
    with Proxy(free_port(), pair.source.port) as opened:
        yield opened


@pytest.fixture
def promote(pair, address):
    def promote_replica():
        pair.detach()
        address.lead_to(pair.replica.port)

    return promote_replica


@pytest.fixture
def relay(pair, address, make_relay, name):
    pair.replica.database().connector_config(name)
    own = {"database.port": address.port, "include.schema.changes": False}
    return make_relay(pair.source.database(), QUICK_RETRIES, own)


def wait_for_id_in_kafka(run, kafka, name, last):
    run.wait_until(lambda: last in column(read_json(kafka, f"{name}.shop.steps")), f"row {last}")


def test_a_promotion_under_load_loses_and_doubles_nothing(
    pair, promote, relay, to_kafka, kafka, name
):
    relay.config |= to_kafka | EXACTLY_ONCE
    run = relay.start()
    shop = pair.source.database("shop")
    with counting_up(shop):
        wait_for_kafka(run, kafka, name, 2000)
    with frozen(run.pid):
        # The last changes can only come from the replica.
        for thread in shop.dump_threads(name):
            shop.query(f"KILL {thread}")
        shop.execute("UPDATE counters SET n = n + 1;" * 3)
        pair.await_replica()
        pair.source.abort()
        promote()
    with counting_on(pair.replica.database("shop")):
        run.wait_for_log("moving from server")
    insert(pair.replica, 1)
    wait_for_id_in_kafka(run, kafka, name, 1)
    records = read_json(kafka, f"{name}.shop.counters")
    assert_counted_in_order(pair.replica.database("shop"), records)
    assert len({(row["id"], row["n"]) for row in rows(records)}) == len(records)


@long
def test_a_promotion_inside_a_large_transaction_doubles_nothing(
    pair, promote, relay, to_kafka, kafka, name
):
    relay.config |= to_kafka | EXACTLY_ONCE
    relay.catch_up()
    run = begin_large_transaction(relay, pair.source.database("shop"), kafka, pair.await_replica)
    with frozen(run.pid):
        promote()
    insert(pair.replica, LARGE + 1)
    wait_for_id_in_kafka(run, kafka, name, LARGE + 1)
    assert "unfinished" in run.stderr.rpartition("streaming from")[2]
    assert column(read_json(kafka, name)) == list(range(1, LARGE + 2))


@long
def test_a_replica_without_the_partly_delivered_transaction_is_refused(
    pair, promote, relay, to_kafka, kafka
):
    relay.config |= to_kafka | EXACTLY_ONCE
    relay.catch_up()
    pair.detach()
    run = begin_large_transaction(relay, pair.source.database("shop"), kafka, lambda: None)
    with frozen(run.pid):
        promote()
    assert_stops(run, NEEDS_A_PERSON, "lacks changes that were delivered", "unfinished")


@long
@pytest.mark.parametrize("is_stored", [True, False], ids=["stored", "only_sent"])
def test_a_promoted_replica_that_lacks_delivered_changes(pair, promote, relay, is_stored):
    catch_up(relay)
    insert(pair.source, 1)
    pair.await_replica()
    pair.detach()
    insert(pair.source, 2)
    if is_stored:
        catch_up(relay)
    run = relay.start(*JSON_OUTPUT, *NEVER_STORING)
    if not is_stored:
        wait_for_id(run, 2)
    with frozen(run.pid):
        promote()
        insert(pair.replica, 10, 11, 12)
    assert 10 not in column(printed(assert_stops(run, NEEDS_A_PERSON, "lacks changes")))
    assert_stops_and_heals(relay, pair.replica, [1, 10, 11, 12], "lacks changes")


@long
def test_a_replica_that_is_still_applying_is_no_gap(pair, relay):
    relay.config["snapshot.mode"] = "when_needed"
    catch_up(relay)
    with pair.replica.database("shop").connect() as session:
        session.query("LOCK TABLES steps READ")
        insert(pair.source, 1)
        assert column(catch_up(relay)) == [1]
        relay.config["database.port"] = pair.replica.port
        assert assert_run_stops(relay, OTHER_FAILURE, "has not yet applied").stdout == b""
    insert(pair.source, 2)
    pair.await_replica()
    assert column(catch_up(relay)) == [2]


@long
def test_the_old_primary_comes_back(pair, promote, relay):
    catch_up(relay)
    promote()
    insert(pair.replica, 1)
    assert column(catch_up(relay)) == [1]
    insert(pair.source, 10, 11, 12)
    relay.config["database.port"] = pair.source.port
    assert assert_run_stops(relay, NEEDS_A_PERSON, "former primary").stdout == b""
    relay.config["database.port"] = pair.replica.port
    insert(pair.replica, 2)
    assert column(catch_up(relay)) == [2]


@long
def test_a_replica_that_has_purged_what_is_not_delivered(pair, promote, relay):
    catch_up(relay)
    insert(pair.source, 1)
    pair.await_replica()
    promote()
    purge_log(pair.replica.database())
    assert_stops_and_heals(relay, pair.replica, [1], "purged")


@long
def test_a_reset_log(pair, relay):
    catch_up(relay)
    insert(pair.source, 1)
    catch_up(relay)
    pair.detach()
    reset_log(pair.source.database())
    insert(pair.source, 2, 3, 4)
    assert_stops_and_heals(relay, pair.source, [1, 2, 3, 4], "reset")


@long
@pytest.mark.parametrize("has_read", [False, True], ids=["just_begun", "has_read"])
def test_a_server_that_is_restored_from_a_copy_of_its_disk(pair, relay, tmp_path, has_read):
    server, data = pair.source, pair.source.folder / "data"
    pair.detach()
    with frozen(server.process.pid):
        shutil.copytree(data, tmp_path / "data")
    insert(server, 1)
    catch_up(relay)
    if has_read:
        insert(server, 2)
        assert column(catch_up(relay)) == [2]
    server.abort()
    shutil.rmtree(data)
    shutil.move(tmp_path / "data", data)
    server.start()
    insert(server, 10, 11, 12)
    assert_stops_and_heals(relay, server, [10, 11, 12], "restored")


@long
def test_a_restore_to_just_before_a_partly_delivered_transaction(pair, relay, tmp_path):
    server, data = pair.source, pair.source.folder / "data"
    pair.detach()
    shop = server.database("shop")
    shop.execute("CREATE TABLE large (id bigint unsigned PRIMARY KEY)")
    catch_up(relay)
    with frozen(server.process.pid):
        shutil.copytree(data, tmp_path / "data")
    shop.execute(f"INSERT INTO large VALUES (1), (2), ({2**63})")
    assert_run_stops(relay, NEEDS_A_PERSON, "large")
    server.abort()
    shutil.rmtree(data)
    shutil.move(tmp_path / "data", data)
    server.start()
    shop.execute("INSERT INTO large VALUES (7), (8), (9)")
    assert_run_stops(relay, NEEDS_A_PERSON, "restored")


def write_on_replica(pair, statement):
    shop = pair.replica.database("shop")
    shop.execute(f"{'SET gtid_domain_id = 9;' if shop.is_mariadb else ''} {statement}")


@long
@pytest.mark.parametrize("way_on", ["snapshot", "send_it"])
def test_an_errant_transaction_is_not_sent_over_later_changes(pair, promote, relay, way_on):
    catch_up(relay)
    insert(pair.source, 1)
    pair.await_replica()
    write_on_replica(pair, "UPDATE steps SET id = 7")
    insert(pair.source, 2)
    pair.await_replica()
    assert column(catch_up(relay)) == [1, 2]
    promote()
    insert(pair.replica, 3)
    if way_on == "snapshot":
        assert_stops_and_heals(relay, pair.replica, [2, 3, 7], "errant transaction")
    else:
        lenient = ("--set", "event.processing.failure.handling.mode=warn")
        assert column(catch_up(relay, *lenient)) == [7, 3]
        assert catch_up(relay) == []


@long
def test_an_errant_truncate_is_not_sent_over_later_changes(pair, promote, relay):
    catch_up(relay)
    write_on_replica(pair, "TRUNCATE steps")
    insert(pair.source, 2)
    pair.await_replica()
    assert column(catch_up(relay)) == [2]
    promote()
    assert_stops_and_heals(relay, pair.replica, [2], "errant transaction")


@long
def test_an_errant_transaction_on_other_tables_does_no_harm(pair, promote, relay):
    relay.config["table.include.list"] = "shop.steps"
    catch_up(relay)
    write_on_replica(pair, "CREATE TABLE notes (id int PRIMARY KEY); INSERT INTO notes VALUES (1)")
    insert(pair.source, 1)
    pair.await_replica()
    assert column(catch_up(relay)) == [1]
    promote()
    insert(pair.replica, 2)
    assert column(catch_up(relay)) == [2]


@long
def test_prepared_xa_transactions_are_decided_on_the_promoted_replica(pair, promote, relay):
    catch_up(relay)
    for number in (1, 2):
        xid = f"'x{number}'"
        pair.source.database("shop").execute(
            f"XA START {xid}; INSERT INTO steps VALUES ({number}); XA END {xid}; XA PREPARE {xid};"
        )
    insert(pair.source, 3)
    assert column(catch_up(relay)) == [3]
    pair.await_replica()
    promote()
    pair.source.database().execute("XA ROLLBACK 'x1'; XA ROLLBACK 'x2'")
    assert catch_up(relay) == []
    pair.replica.database().execute("XA ROLLBACK 'x1'; XA COMMIT 'x2'")
    assert column(catch_up(relay)) == [2]
    assert catch_up(relay) == []


@long
def test_a_table_is_read_on_demand_from_an_idle_replica(pair, relay):
    relay.config["source.silence.timeout.ms"] = 8000
    catch_up(relay)
    insert(pair.source, 1, 2)
    catch_up(relay)
    pair.await_replica()
    relay.config["database.port"] = pair.replica.port
    ask(relay, "shop.steps")
    assert read_rows(catch_up(relay)) == [{"id": 1}, {"id": 2}]
    insert(pair.source, 3)
    pair.await_replica()
    assert column(catch_up(relay)) == [3]
