"""Values that other tools have got wrong."""

import json

from scenarios.events import column, rows
from scenarios.frames import decode_records
from scenarios.mysql.outputs import catch_up_as_avro_and_json, catch_up_as_frames
from scenarios.mysql.servers import global_setting, on_both_flavors, on_mariadb, on_mysql
from scenarios.replay import assert_snapshot_equals_stream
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
    streamed = catch_up_as_frames(sidecar)
    assert rows(decode_records(streamed)) == [{"id": 1, "u": "a/b"}]
    assert_snapshot_equals_stream(sidecar, streamed)


@on_mariadb
def test_a_system_versioned_table_is_refused(source, sidecar):
    source.execute("""
        CREATE TABLE rates (id INT PRIMARY KEY, r INT) WITH SYSTEM VERSIONING;
        INSERT INTO rates VALUES (1, 2); UPDATE rates SET r = 3; DELETE FROM rates;
    """)
    assert assert_run_stops(sidecar, NEEDS_A_PERSON, "rates", "system versioning").stdout == b""
    source.execute("DROP TABLE rates")
    assert assert_run_stops(sidecar, NEEDS_A_PERSON, "rates", "system versioning").stdout == b""


@on_both_flavors
def test_a_wide_table_with_long_and_odd_names(source, sidecar):
    names = ["語" * 64, "net kg", "a`b", *(f"c{number}" for number in range(900))]
    columns = ", ".join(f"`{name.replace('`', '``')}` TINYINT UNSIGNED" for name in names)
    row = {name: None if n % 7 == 6 else n % 256 for n, name in enumerate(names)}
    source.query(f"CREATE TABLE `crate-log.é` ({columns})")
    source.query("INSERT INTO `crate-log.é` VALUES %s", tuple(row.values()))
    as_avro, as_json = catch_up_as_avro_and_json(sidecar)
    assert rows(as_json) == [row]
    assert list(rows(as_avro)[0].values()) == list(row.values())


@on_mariadb
def test_the_time_formats_of_old_tables(source, sidecar):
    definition = "(t TIME, d DATETIME, s TIMESTAMP NULL)"
    with global_setting(source, "mysql56_temporal_format", 0):
        source.execute(f"CREATE TABLE old {definition}")
    source.execute(f"""
        CREATE TABLE new {definition};
        INSERT INTO old VALUES ('-838:59:59', '9999-12-31 23:59:59', '2031-04-09 05:17:00');
        INSERT INTO new SELECT * FROM old;
    """)
    old, new = rows(catch_up(sidecar))
    assert old == new


@on_both_flavors
def test_labels_in_the_binary_character_set_and_padded_chars(source, sidecar):
    source.execute("""
        CREATE TABLE tags (e ENUM('a', 'b') CHARSET binary, s SET('', 'x') CHARSET ucs2,
                           c CHAR(4) CHARSET utf16, k CHAR(4) CHARSET utf32);
        INSERT INTO tags VALUES ('b', 3, '† ', 'a† ');
    """)
    [row] = rows(catch_up(sidecar))
    assert [tuple(row.values())] == source.query("SELECT CONVERT(e USING ascii), s, c, k FROM tags")
