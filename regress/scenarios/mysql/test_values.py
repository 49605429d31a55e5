"""Values that other tools have got wrong."""

import json

from scenarios.events import column, rows
from scenarios.mysql.outputs import catch_up_as_avro_and_json
from scenarios.mysql.servers import on_both_flavors, on_mariadb, on_mysql
from scenarios.runs import NEEDS_A_PERSON, assert_run_stops, catch_up


@on_both_flavors
def test_enum_index_zero_is_the_empty_string(source, sidecar):
    source.execute("""
        SET SESSION sql_mode = '';
        CREATE TABLE medals (id INT PRIMARY KEY, m ENUM('bronze','silver','gold'), s SET('x','y'));
        INSERT INTO medals VALUES (1, 'tin', ''), (2, 'gold', 'x,y'), (3, NULL, NULL);
    """)
    for records in catch_up_as_avro_and_json(sidecar):
        assert [tuple(r.values()) for r in rows(records)] == source.query("SELECT * FROM medals")


@on_both_flavors
def test_zero_dates_are_null_or_the_epoch(source, sidecar):
    source.execute("""
        SET SESSION sql_mode = '';
        CREATE TABLE leases (id INT PRIMARY KEY, a DATETIME(6), b DATE NOT NULL, c TIMESTAMP NULL,
                             d DATE, y YEAR, z INT);
        INSERT INTO leases
            VALUES (1, '0000-00-00', '0000-00-00', '0000-00-00', '2032-00-14', 0, 77);
    """)
    for records in catch_up_as_avro_and_json(sidecar):
        assert rows(records) == [
            {"id": 1, "a": None, "b": 0, "c": None, "d": None, "y": 0, "z": 77}
        ]


@on_mysql
def test_scalars_inside_json_keep_their_type(source, sidecar):
    source.execute("""
        CREATE TABLE quotes (id INT PRIMARY KEY, j JSON);
        INSERT INTO quotes VALUES (1, JSON_OBJECT('d', CAST(0.50 AS DECIMAL(4,2)), 'f', 3e0,
                                                  'n', -9, 't', CAST('00:00:00' AS TIME)));
        INSERT INTO quotes VALUES (2, JSON_ARRAY(CAST('-838:59:58.5' AS TIME(1)), DATE '2031-04-09',
            TIMESTAMP '2031-04-09 05:17:00.25', 18446744073709551615, -9223372036854775808,
            CAST(-0.001 AS DECIMAL(65,30)), x'00ff', b'101', 0.1e0));
    """)

    def spelled(document):
        return json.loads(document, parse_float=lambda digits: ("float", digits))

    printed = [spelled(j) for (j,) in source.query("SELECT j FROM quotes ORDER BY id")]
    assert [spelled(j) for j in column(catch_up(sidecar), "j")] == printed


@on_both_flavors
def test_an_explicit_null_is_not_replaced_by_the_default(source, sidecar):
    source.execute("""
        CREATE TABLE lamps (id INT PRIMARY KEY, watts INT NULL DEFAULT 60);
        INSERT INTO lamps VALUES (1, NULL), (2, DEFAULT);
    """)
    for records in catch_up_as_avro_and_json(sidecar):
        assert column(records, "watts") == [None, 60]


@on_both_flavors
def test_an_unsigned_bigint_never_turns_negative(source, sidecar):
    source.execute("""
        CREATE TABLE serials (id BIGINT UNSIGNED PRIMARY KEY);
        INSERT INTO serials VALUES (9223372036854775808);
    """)
    assert_run_stops(sidecar, NEEDS_A_PERSON, "serials", "bigint.unsigned.handling.mode")
    sidecar.config["bigint.unsigned.handling.mode"] = "precise"
    assert column(catch_up_as_avro_and_json(sidecar)[0]) == [2**63]


@on_both_flavors
def test_invisible_and_generated_columns_arrive(source, sidecar):
    source.execute("""
        CREATE TABLE boxes (id INT PRIMARY KEY, secret INT INVISIBLE DEFAULT 7,
                            doubled INT AS (id * 2) VIRTUAL, tripled INT AS (id * 3) STORED);
        INSERT INTO boxes (id) VALUES (5);
    """)
    [row] = rows(catch_up(sidecar))
    assert [tuple(row.values())] == source.query("SELECT id, secret, doubled, tripled FROM boxes")


@on_mysql
def test_the_columns_behind_functional_indexes_are_left_out(source, sidecar):
    source.execute("""
        CREATE TABLE tags (id INT PRIMARY KEY, j JSON, INDEX ((id + 1)),
                           INDEX ((CAST(j AS UNSIGNED ARRAY))), INDEX ((CAST(j AS CHAR(9) ARRAY))));
        INSERT INTO tags (id) VALUES (1);
        ALTER TABLE tags DROP INDEX functional_index_3, ADD n TINYINT UNSIGNED,
                         ADD t TEXT CHARSET latin1;
        INSERT INTO tags VALUES (2, '[4]', 200, 'é');
    """)
    assert rows(catch_up(sidecar)) == [
        {"id": 1, "j": None},
        {"id": 2, "j": "[4]", "n": 200, "t": "é"},
    ]


@on_mariadb
def test_the_hash_behind_a_long_unique_key_is_left_out(source, sidecar):
    source.execute("""
        CREATE TABLE links (id INT PRIMARY KEY, u TEXT, UNIQUE (u));
        INSERT INTO links VALUES (1, 'a/b');
    """)
    assert rows(catch_up(sidecar)) == [{"id": 1, "u": "a/b"}]


@on_mariadb
def test_a_system_versioned_table_is_refused(source, sidecar):
    source.execute("""
        CREATE TABLE rates (id INT PRIMARY KEY, r INT) WITH SYSTEM VERSIONING;
        INSERT INTO rates VALUES (1, 2); UPDATE rates SET r = 3; DELETE FROM rates;
    """)
    assert assert_run_stops(sidecar, NEEDS_A_PERSON, "rates", "system versioning").stdout == b""
    source.execute("DROP TABLE rates")
    assert assert_run_stops(sidecar, NEEDS_A_PERSON, "rates", "system versioning").stdout == b""
