"""Statements are understood as far as they change captured rows."""

import pytest

from scenarios.events import column, operations, tables
from scenarios.mysql.outputs import catch_up_as_frames, row_fields, schemas
from scenarios.mysql.servers import on_both_flavors, on_mariadb, only_on
from scenarios.runs import JSON_OUTPUT, NEEDS_A_PERSON, assert_run_stops, catch_up, printed

TOLLS = "CREATE TABLE tolls (id INT PRIMARY KEY, fee INT); INSERT INTO tolls VALUES (1, 5);"
SIDE = "CREATE TABLE side (id INT PRIMARY KEY, fee INT); INSERT INTO side VALUES (1, 5);"
AS_STATEMENTS = "SET SESSION binlog_format = 'STATEMENT';"
WARN = "event.processing.failure.handling.mode=warn"
PARTITIONED = """
    CREATE TABLE {0} (id INT PRIMARY KEY, fee INT) PARTITION BY RANGE (id)
        (PARTITION low VALUES LESS THAN (10), PARTITION high VALUES LESS THAN (100));
    INSERT INTO {0} VALUES (1, 5);
"""


@pytest.fixture
def tolls_sidecar(source, sidecar):
    sidecar.config["table.include.list"] = f"{source.name}.tolls"
    return sidecar


def assert_stops_until_told_to_warn(source, sidecar):
    source.execute("INSERT INTO tolls VALUES (77, 0)")
    file, _ = source.log_end()
    first = assert_run_stops(sidecar, NEEDS_A_PERSON, f"{file}:", WARN)
    assert column(printed(first)) == [1]
    assert assert_run_stops(sidecar, NEEDS_A_PERSON, WARN).stdout == b""
    assert column(catch_up(sidecar, "--set", WARN)) == [77]
    return first


@on_both_flavors
def test_truncate_in_every_spelling(source, tolls_sidecar):
    spellings = [
        "TRUNCATE tolls",
        f"USE mysql; truncate table `{source.name}` . `tolls`; USE {source.name}",
        "/* TRUNCATE side; */ TRUNCATE -- side\n TABLE # side\n tolls",
        "/*!50000 TRUNCATE */ /*!50000 TABLE tolls*/",
        "TRUNCATE /*!999999 side */ tolls" if source.is_mariadb else "TRUNCATE /*!99999 x */ tolls",
        "SET sql_mode = 'ANSI_QUOTES'; TRUNCATE \"tolls\"",
    ]
    source.execute(TOLLS + SIDE + ";".join([*spellings, "TRUNCATE side /* tolls */"]))
    records = catch_up(tolls_sidecar)
    assert operations(records) == ["c"] + ["t"] * len(spellings)
    assert set(tables(records)) == {"tolls"}


@on_mariadb
def test_mariadbs_own_spellings(source, tolls_sidecar):
    source.execute(f"""{TOLLS}
        SET STATEMENT lock_wait_timeout = 9, max_statement_time = 9 FOR TRUNCATE tolls;
        /*M!100100 TRUNCATE tolls */; TRUNCATE tolls WAIT 5;
    """)
    assert operations(catch_up(tolls_sidecar)) == ["c", "t", "t", "t"]


@on_both_flavors
def test_a_latin1_client_names_the_same_table(source, sidecar):
    source.execute("CREATE TABLE `größe` (id INT PRIMARY KEY); INSERT INTO `größe` VALUES (1)")
    with source.connect() as connection:
        connection.set_character_set("latin1")
        connection.query("TRUNCATE größe")
    inserted, truncated = catch_up(sidecar)
    assert (truncated.topic, truncated.value["source"]["table"]) == (inserted.topic, "größe")


@on_both_flavors
def test_a_truncate_that_comes_first_after_a_restart_has_the_schema_of_the_rows(source, sidecar):
    own = "u UUID, i INET6, v TEXT COMPRESSED" if source.is_mariadb else "g GEOMCOLLECTION"
    source.execute(f"""
        CREATE TABLE mixed (id INT UNSIGNED PRIMARY KEY, a BOOL DEFAULT 1, b FLOAT(7,2), c BIT(9),
            d DECIMAL(9,3) DEFAULT 1.5, e ENUM('x,y','it''s','é','b\\\\s'), f SET('p','q'),
            h DATETIME(3), k TIME(6), l TIMESTAMP(2) NULL, m YEAR, n BINARY(3), o BLOB, p JSON,
            q POINT, r CHAR(4) CHARSET latin1 DEFAULT 'é', s BIGINT UNSIGNED, t BIT, w DOUBLE,
            x DATE, y MEDIUMINT ZEROFILL, z VARBINARY(5), {own});
        INSERT INTO mixed (id) VALUES (1);
    """)
    [of_rows] = schemas(catch_up_as_frames(sidecar))
    source.execute("TRUNCATE mixed; DROP TABLE mixed")
    [of_truncate] = schemas(catch_up_as_frames(sidecar))
    assert (of_truncate[0], of_truncate[2]) == (of_rows[0], of_rows[2])


def test_a_statement_in_place_of_rows_stops_the_run(source, tolls_sidecar):
    source.execute(f"{TOLLS} {AS_STATEMENTS} UPDATE tolls SET fee = 6 WHERE id = 1")
    stopped = assert_stops_until_told_to_warn(source, tolls_sidecar)
    assert f"{source.name}.tolls" in stopped.stderr
    assert "binlog_format" in stopped.stderr


@on_both_flavors
@pytest.mark.parametrize(
    "write",
    [
        "/* x */ REPLACE LOW_PRIORITY tolls VALUES (2, 2)",
        "INSERT IGNORE INTO `tolls` SELECT 2, fee FROM side",
        "UPDATE side s JOIN (tolls t) USING (id) SET t.fee = 6",
        "DELETE t FROM side, tolls AS t WHERE side.id = t.id",
        "CREATE FUNCTION f() RETURNS INT DETERMINISTIC BEGIN DELETE FROM tolls; RETURN 1; END//"
        " DO f()",
    ],
    ids=["replace", "insert", "joined_update", "joined_delete", "function"],
)
def test_every_form_of_a_write_stops_the_run(source, tolls_sidecar, write):
    source.execute(f"{TOLLS} {SIDE} {AS_STATEMENTS}\nDELIMITER //\n{write}//")
    assert_stops_until_told_to_warn(source, tolls_sidecar)


@on_both_flavors
@pytest.mark.parametrize(
    "indirect_write",
    [
        "CREATE VIEW door AS SELECT * FROM tolls; UPDATE door SET fee = 6",
        "CREATE TRIGGER t AFTER DELETE ON side FOR EACH ROW DELETE FROM tolls; DELETE FROM side",
    ],
    ids=["view", "trigger"],
)
def test_a_statement_that_writes_indirectly_stops_the_run(
    source, tolls_sidecar, name, indirect_write
):
    source.execute(f"SET sql_log_bin = 0; GRANT TRIGGER ON *.* TO {name}")
    source.execute(TOLLS + SIDE + AS_STATEMENTS + indirect_write)
    assert_stops_until_told_to_warn(source, tolls_sidecar)


@on_both_flavors
@pytest.mark.parametrize(
    "change",
    [
        "ALTER TABLE tolls DROP PARTITION low",
        "ALTER TABLE tolls TRUNCATE PARTITION low",
        PARTITIONED.format("other") + "ALTER TABLE tolls REMOVE PARTITIONING;"
        "ALTER TABLE other EXCHANGE PARTITION low WITH TABLE tolls",
    ],
    ids=["drop", "truncate", "exchange"],
)
def test_partition_ddl_that_moves_rows_stops_the_run(source, tolls_sidecar, change):
    source.execute(PARTITIONED.format("tolls") + change)
    assert f"{source.name}.tolls" in assert_stops_until_told_to_warn(source, tolls_sidecar).stderr


def test_statements_that_change_no_captured_row_pass(source, tolls_sidecar):
    source.execute(f"""{PARTITIONED.format("tolls")} {PARTITIONED.format("side")}
        ALTER TABLE tolls ADD PARTITION (PARTITION top VALUES LESS THAN (200));
        ALTER TABLE side DROP PARTITION high; ANALYZE TABLE tolls; OPTIMIZE TABLE tolls;
        BEGIN; INSERT INTO tolls VALUES (2, 0); SAVEPOINT s; INSERT INTO tolls VALUES (3, 0);
        RELEASE SAVEPOINT s; COMMIT;
        CREATE PROCEDURE p() DELETE FROM tolls; CREATE VIEW v AS SELECT * FROM tolls;
        CREATE USER passer; GRANT INSERT, UPDATE ON tolls TO passer; DROP USER passer;
        {AS_STATEMENTS}
        INSERT INTO side SELECT id + 1, fee FROM tolls; UPDATE side SET fee = LENGTH('tolls');
        SET @fee = 3; UPDATE side SET fee = @fee + RAND(); DELETE FROM side;
        SET SESSION binlog_format = 'ROW'; INSERT INTO tolls VALUES (4, 0);
    """)
    assert column(catch_up(tolls_sidecar)) == [1, 2, 3, 4]


@on_both_flavors
def test_heartbeats_into_the_mysql_schema_pass(source, sidecar):
    source.execute(f"""
        CREATE TABLE mysql.rds_heartbeat2 (id INT PRIMARY KEY, value BIGINT);
        {AS_STATEMENTS}
        INSERT INTO mysql.rds_heartbeat2(id, value) values (1,1700000000000)
            ON DUPLICATE KEY UPDATE value = 1700000000000;
        USE mysql; DELETE FROM rds_heartbeat2; DROP TABLE rds_heartbeat2;
    """)
    source.execute(TOLLS)
    assert tables(catch_up(sidecar)) == ["tolls"]


def test_create_table_as_select_delivers_its_rows(source, sidecar):
    source.execute(f"{TOLLS} CREATE TABLE copied (PRIMARY KEY (id)) AS SELECT * FROM tolls")
    assert tables(catch_up(sidecar)) == ["tolls", "copied"]


@on_both_flavors
def test_ddl_that_only_resembles_a_change_of_rows_passes(source, tolls_sidecar):
    tolls_sidecar.config["include.schema.changes"] = True
    source.execute(rf"""{TOLLS}
        ALTER TABLE tolls COMMENT 'a\', DROP PARTITION p';
        SET sql_mode = 'NO_BACKSLASH_ESCAPES';
        ALTER TABLE tolls COMMENT 'a\', COMMENT ', DROP PARTITION p';
        ALTER TABLE tolls CONVERT TO CHARACTER SET latin1;
        ALTER TABLE tolls ADD `partition` INT; ALTER TABLE tolls DROP `partition`;
        ALTER TABLE tolls ADD tablespace INT; ALTER TABLE tolls DROP tablespace;
        INSERT INTO tolls VALUES (2, 0);
    """)
    assert column(r for r in catch_up(tolls_sidecar) if r.topic.endswith("tolls")) == [1, 2]


@on_both_flavors
def test_ddl_with_bytes_that_are_not_text_passes(source, tolls_sidecar):
    source.execute(TOLLS)
    with source.connect() as connection:
        connection.query(b"ALTER TABLE tolls ADD b VARBINARY(4) DEFAULT _binary'\xff\xfe'")
    *_, change = catch_up(tolls_sidecar, "--set", "include.schema.changes=true")
    assert change.value["ddl"].startswith("ALTER TABLE tolls ADD b")


@only_on("mysql_no_gtid", "mariadb")
@pytest.mark.parametrize("binlog_format", ["ROW", "STATEMENT"])
def test_truncating_a_temporary_namesake_truncates_nothing(source, tolls_sidecar, binlog_format):
    source.execute(f"""{TOLLS} SET binlog_format = '{binlog_format}';
        CREATE TEMPORARY TABLE tolls (n INT); TRUNCATE tolls; DROP TEMPORARY TABLE tolls;
    """)
    process = tolls_sidecar.launch("--until-caught-up", *JSON_OUTPUT)
    assert process.wait() in {0, NEEDS_A_PERSON}
    assert operations(printed(process)) == ["c"]


@on_both_flavors
def test_reorganizing_a_list_partition_stops_the_run(source, tolls_sidecar):
    source.execute("""
        CREATE TABLE tolls (id INT PRIMARY KEY, fee INT)
            PARTITION BY LIST (id) (PARTITION p VALUES IN (1, 77));
        INSERT INTO tolls VALUES (1, 5);
        ALTER TABLE tolls REORGANIZE PARTITION p INTO (PARTITION p VALUES IN (77));
    """)
    assert source.query("SELECT * FROM tolls") == []
    assert_stops_until_told_to_warn(source, tolls_sidecar)


@on_both_flavors
@pytest.mark.parametrize(
    "later", ["RENAME TABLE tolls TO fares", "ALTER TABLE tolls ALTER fee SET DEFAULT 1"]
)
def test_a_truncate_that_is_read_late_has_every_column(source, sidecar, later):
    source.execute(f"""
        CREATE TABLE tolls (id INT PRIMARY KEY, fee INT NOT NULL); TRUNCATE tolls;
        INSERT INTO tolls VALUES (1, 5); {later};
    """)
    found = schemas(catch_up_as_frames(sidecar))
    assert {tuple(row_fields(value)) for *_, value in found} == {("id", "fee")}


@on_both_flavors
def test_a_locked_table_that_is_not_captured_holds_nothing_up(source, tolls_sidecar):
    source.execute(SIDE + TOLLS)
    with source.connect() as connection:
        connection.query("LOCK TABLES side WRITE")
        *_, inserted = catch_up(tolls_sidecar, "--set", "include.schema.changes=true")
    assert inserted.key == {"id": 1}
