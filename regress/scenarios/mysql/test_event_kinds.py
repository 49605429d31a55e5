"""Rows arrive from every kind of event that can carry them."""

import json
import re

import pytest

from scenarios.events import column, operations, rows, tables
from scenarios.frames import decode_records
from scenarios.mysql.binlog import shown_by_mysqlbinlog
from scenarios.mysql.outputs import peek_at_frames
from scenarios.mysql.position import stored_position
from scenarios.mysql.servers import global_setting, on_both_flavors, on_mariadb, on_mysql, only_on
from scenarios.runs import catch_up


@only_on("mysql", "mysql_no_gtid")
def test_compressed_transactions(source, sidecar):
    start = source.log_end()
    source.execute("""
        CREATE TABLE sacks (id INT PRIMARY KEY, t LONGTEXT);
        SET SESSION binlog_transaction_compression = ON;
        INSERT INTO sacks VALUES (1, REPEAT('rye', 900)), (2, REPEAT('oat', 900));
        BEGIN; INSERT INTO sacks VALUES (3, REPEAT('hop', 2000000));
        INSERT INTO sacks VALUES (4, ''); COMMIT;
        XA START 'z'; INSERT INTO sacks VALUES (5, REPEAT('pea', 900)); XA END 'z';
        XA PREPARE 'z'; XA COMMIT 'z';
    """)
    assert "Transaction_Payload" in shown_by_mysqlbinlog(source, start)
    assert column(catch_up(sidecar), "t") == [t for (t,) in source.query("SELECT t FROM sacks")]
    assert catch_up(sidecar) == []


@on_mariadb
def test_compressed_events(source, sidecar):
    start = source.log_end()
    with global_setting(source, "log_bin_compress", 1):
        source.execute(f"""
            CREATE TABLE memos (id INT PRIMARY KEY, t TEXT);
            INSERT INTO memos VALUES (1, 'hi'); INSERT INTO memos VALUES (2, REPEAT('z', 4000));
            UPDATE memos SET id = 3 WHERE id = 2; DELETE FROM memos WHERE id = 3;
            TRUNCATE /* {"long " * 100} */ memos;
        """)
    assert "Update_compressed_rows" in shown_by_mysqlbinlog(source, start)
    records = catch_up(sidecar, "--set", "tombstones.on.delete=false")
    assert operations(records) == ["c", "c", "d", "c", "d", "t"]
    assert column(records, "t") == ["hi", "z" * 4000, "z" * 4000]


@on_mysql
def test_a_partial_json_update_gives_the_whole_document(source, sidecar):
    source.execute("""
        CREATE TABLE carts (id INT PRIMARY KEY, qty INT, j JSON);
        INSERT INTO carts VALUES (1, 1, JSON_OBJECT('pad', REPEAT('p', 500), 'st', 'open'));
        SET SESSION binlog_row_value_options = 'PARTIAL_JSON';
        UPDATE carts SET qty = 2, j = JSON_REPLACE(j, '$.st', 'paid');
    """)
    _, updated = rows(catch_up(sidecar))
    assert updated["qty"] == 2
    assert json.loads(updated["j"]) == json.loads(source.value("SELECT j FROM carts"))


@on_mariadb
@pytest.mark.parametrize("captured", [["keep"], ["attic", "keep"]], ids="+".join)
def test_a_compressed_column(source, sidecar, captured):
    sidecar.config["table.include.list"] = ",".join(f"{source.name}.{t}" for t in captured)
    source.execute("""
        CREATE TABLE attic (id INT PRIMARY KEY, v VARCHAR(900) COMPRESSED);
        CREATE TABLE keep (id INT PRIMARY KEY);
        INSERT INTO attic VALUES (1, REPEAT('m', 800)); INSERT INTO keep VALUES (1);
    """)
    records = catch_up(sidecar)
    stored = {"attic": {"id": 1, "v": "m" * 800}, "keep": {"id": 1}}
    assert (tables(records), rows(records)) == (captured, [stored[table] for table in captured])


@on_mysql
@pytest.mark.usefixtures("either_library")
def test_tagged_gtids(source, sidecar):
    source.execute("""
        CREATE TABLE jobs (id INT PRIMARY KEY);
        SET gtid_next = 'AUTOMATIC:nightly'; INSERT INTO jobs VALUES (1);
    """)
    [first] = catch_up(sidecar)
    source.execute("SET gtid_next = 'AUTOMATIC'; INSERT INTO jobs VALUES (2)")
    assert column([first, *catch_up(sidecar)]) == [1, 2]
    assert ":nightly:" in first.value["source"]["gtid"]
    saved = stored_position(sidecar)["gtids"]
    both_ways = "SELECT GTID_SUBSET(%s, @@gtid_executed) AND GTID_SUBSET(@@gtid_executed, %s)"
    assert source.value(both_ways, saved, saved)


@on_mariadb
def test_several_gtid_domains_and_origins(source, sidecar):
    source.execute("CREATE TABLE jobs (id INT PRIMARY KEY)")
    for number, (domain, origin) in enumerate([(0, 1), (7, 1), (0, 9), (7, 9), (0, 1)]):
        source.execute(f"""
            SET gtid_domain_id = {domain}, server_id = {origin}; INSERT INTO jobs VALUES ({number})
        """)
        assert column(catch_up(sidecar)) == [number]


@only_on("mysql", "mariadb")
def test_a_reused_table_id_sends_each_row_to_its_own_table(binlog_server, source, sidecar):
    source.execute("""
        CREATE TABLE cats (id INT PRIMARY KEY, age INT);
        CREATE TABLE dogs (id INT PRIMARY KEY, kg INT);
    """)
    start = source.log_end()
    for table in "cats", "dogs":
        binlog_server.restart()
        source.execute(f"INSERT INTO {table} VALUES (1, 9)")
    first, second = re.findall(r"mapped to number (\d+)", shown_by_mysqlbinlog(source, start))
    assert first == second

    both = decode_records(peek_at_frames(sidecar))
    assert tables(both) == ["cats", "dogs"]
    assert rows(both) == [{"id": 1, "age": 9}, {"id": 1, "kg": 9}]
    assert tables(catch_up(sidecar, "--set", f"table.exclude.list={source.name}.dogs")) == ["cats"]


@on_both_flavors
def test_one_statement_that_writes_to_several_tables(source, sidecar):
    annotate = "binlog_annotate_row_events" if source.is_mariadb else "binlog_rows_query_log_events"
    source.execute(f"""
        SET {annotate} = ON;
        CREATE TABLE a (id INT PRIMARY KEY, n INT); CREATE TABLE b (id INT PRIMARY KEY, n TEXT);
        CREATE TABLE audit (id INT AUTO_INCREMENT PRIMARY KEY, n INT);
        INSERT INTO a VALUES (1, 0), (2, 0); INSERT INTO b VALUES (1, ''), (2, '');
        CREATE TRIGGER t AFTER UPDATE ON a FOR EACH ROW INSERT INTO audit (n) VALUES (NEW.n);
        UPDATE a JOIN b USING (id) SET a.n = id * 10, b.n = 'x';
        REPLACE INTO b VALUES (2, 'y'), (3, 'z');
    """)
    latest = {
        (r.value["source"]["table"], r.key["id"]): r.value["after"]["n"] for r in catch_up(sidecar)
    }
    every_row = " UNION ALL ".join(f"SELECT '{t}', id, n FROM {t}" for t in ("a", "b", "audit"))
    assert {k: str(n) for k, n in latest.items()} == {
        (t, k): n for t, k, n in source.query(every_row)
    }


@on_mysql
def test_gtids_out_of_order_and_empty_transactions(source, sidecar):
    origin = source.value("SELECT UUID()")
    source.execute("CREATE TABLE jobs (id INT PRIMARY KEY)")
    for number in 9, 3, 5, 4:
        source.execute(f"""
            SET gtid_next = '{origin}:{number + 100}'; BEGIN; COMMIT;
            SET gtid_next = '{origin}:{number}'; INSERT INTO jobs VALUES ({number});
        """)
        assert column(catch_up(sidecar)) == [number]


@on_mariadb
def test_a_sequence_does_not_stop_the_run(source, sidecar):
    source.execute("""
        CREATE SEQUENCE tickets; CREATE TABLE jobs (id INT PRIMARY KEY DEFAULT NEXTVAL(tickets));
        INSERT INTO jobs VALUES (), (); ALTER SEQUENCE tickets RESTART 50;
        INSERT INTO jobs VALUES ();
    """)
    assert column(r for r in catch_up(sidecar) if r.topic.endswith("jobs")) == [1, 2, 50]


@on_mariadb
def test_a_two_phase_alter_is_one_schema_change(source, sidecar):
    source.execute(
        "CREATE TABLE jobs (id INT PRIMARY KEY, n INT); INSERT INTO jobs VALUES (1, 1), (2, 1)"
    )
    catch_up(sidecar)
    with pytest.raises(ChildProcessError, match="Duplicate"):
        source.execute("SET binlog_alter_two_phase = ON; ALTER TABLE jobs ADD UNIQUE (n)")
    source.execute("SET binlog_alter_two_phase = ON; ALTER TABLE jobs ADD m INT, ALGORITHM = COPY")
    records = catch_up(sidecar, "--set", "include.schema.changes=true")
    assert [r.value["ddl"] for r in records] == ["ALTER TABLE jobs ADD m INT, ALGORITHM = COPY"]
