"""Rows have the names, types, defaults and keys of their own moment."""

import pytest

from scenarios.events import column, rows, tables
from scenarios.frames import decode_records
from scenarios.mysql.outputs import catch_up_as_frames, peek_at_frames, row_fields, schemas
from scenarios.mysql.servers import on_both_flavors, on_mariadb
from scenarios.runs import NEEDS_A_PERSON, assert_run_stops, catch_up


def split_schema_changes(records, prefix):
    changes = [record.value for record in records if record.topic == prefix]
    return changes, [record for record in records if record.topic != prefix]


def column_names(change):
    return [[c["name"] for c in entry["table"]["columns"]] for entry in change["tableChanges"]]


def select_row(database, table, key):
    with database.connect() as connection, connection.cursor() as cursor:
        cursor.execute(f"SELECT * FROM {table} WHERE id = {key}")
        return dict(zip([name for name, *_ in cursor.description], cursor.fetchone(), strict=True))


def test_a_table_that_changed_four_times_while_the_sidecar_was_stopped(source, sidecar, name):
    sidecar.config["include.schema.changes"] = True
    steps = {
        "CREATE TABLE ships (id INT PRIMARY KEY, a INT, b INT, c TEXT)": "1, 2, 3, 'four'",
        "ALTER TABLE ships ADD d TINYINT UNSIGNED AFTER id": "2, 200, 2, 3, 'four'",
        "ALTER TABLE ships RENAME COLUMN a TO e": "3, 201, 5, 6, 'seven'",
        "ALTER TABLE ships MODIFY b VARCHAR(9) CHARSET latin1": "4, 202, 8, 'neuf é', 'ten'",
        "ALTER TABLE ships DROP c": "5, 203, 11, 'twelve'",
    }
    selected = []
    for key, (ddl, values) in enumerate(steps.items(), 1):
        source.execute(f"{ddl}; INSERT INTO ships VALUES ({values})")
        selected.append(select_row(source, "ships", key))

    changes, records = split_schema_changes(catch_up(sidecar), name)
    assert rows(records) == selected
    assert [change["ddl"] for change in changes] == list(steps)
    assert [column_names(change) for change in changes] == [[], [], [], [], [list(selected[-1])]]


@on_both_flavors
def test_schema_changes_are_full_while_the_sidecar_keeps_up(source, sidecar, name):
    sidecar.config["include.schema.changes"] = True
    for ddl in "CREATE TABLE ships (id INT PRIMARY KEY)", "ALTER TABLE ships ADD a INT FIRST":
        source.execute(f"{ddl}; CREATE TABLE IF NOT EXISTS other (n INT)")
        changes, _ = split_schema_changes(catch_up(sidecar), name)
        assert column_names(changes[0]) == [[c for c, *_ in source.query("DESCRIBE ships")]]


@on_both_flavors
def test_a_replay_gives_the_same_schemas_after_the_catalog_has_moved_on(source, relay):
    own = ", u UUID, i INET4, j INET6" if source.is_mariadb else ""
    source.execute(f"""
        CREATE TABLE kits (code INT NOT NULL, watts INT DEFAULT 60, f FLOAT(7,2) DEFAULT 1.5,
                           t VARCHAR(9) DEFAULT 'it''s'{own}, UNIQUE (code))
    """)
    catch_up(relay)
    source.execute("INSERT INTO kits (code) VALUES (1)")
    [first] = schemas(peek_at_frames(relay))
    fields = row_fields(first[2])
    assert [fields[name]["default"] for name in ("watts", "f", "t")] == [60, 1.5, "it's"]
    assert "double" in str(fields["f"]["type"])

    source.execute("ALTER TABLE kits ALTER watts SET DEFAULT 7, MODIFY f FLOAT, DROP INDEX code")
    assert schemas(peek_at_frames(relay)) == [first]
    source.execute("DROP TABLE kits")
    assert schemas(peek_at_frames(relay)) == [first]


@on_both_flavors
def test_a_new_default_shows_from_its_statement_on(source, sidecar):
    source.execute("CREATE TABLE lamps (id INT PRIMARY KEY, watts INT DEFAULT 60, v INT DEFAULT 9)")
    catch_up(sidecar)
    source.execute("""
        INSERT INTO lamps (id) VALUES (1); ALTER TABLE lamps ADD x INT;
        INSERT INTO lamps (id) VALUES (2); ALTER TABLE lamps ALTER watts SET DEFAULT 7;
        INSERT INTO lamps (id) VALUES (3);
    """)
    versions = [row_fields(value) for *_, value in schemas(catch_up_as_frames(sidecar))]
    defaults = [(fields["watts"]["default"], fields["v"]["default"]) for fields in versions]
    assert defaults == [(60, 9), (60, 9), (7, 9)]


@on_mariadb
def test_uuid_and_inet_columns_stay_text_after_their_table_is_gone(source, sidecar):
    source.execute("CREATE TABLE hosts (u UUID PRIMARY KEY, a INET4, b INET6)")
    catch_up(sidecar)
    source.execute("INSERT INTO hosts VALUES (UUID(), '192.0.2.0', '2001:db8::')")
    selected = source.query("SELECT * FROM hosts")
    source.execute("DROP TABLE hosts")
    assert [tuple(row.values()) for row in rows(catch_up(sidecar))] == selected


@on_both_flavors
@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("PRIMARY KEY (b, a)", ["b", "a"]),
        ("PRIMARY KEY (t(1), a)", ["t", "a"]),
        ("UNIQUE (b, a)", ["b", "a"]),
        ("UNIQUE (t(1))", ["t"]),
        ("INDEX (a)", []),
    ],
)
def test_the_key_is_the_primary_or_else_a_unique_one(source, sidecar, keys, expected):
    source.execute(f"""
        CREATE TABLE pegs (a INT NOT NULL, b INT NOT NULL, t VARCHAR(9) NOT NULL, {keys});
        INSERT INTO pegs VALUES (1, 2, 'long');
    """)
    [record] = catch_up(sidecar)
    assert list((record.key or {}).items()) == [(c, record.value["after"][c]) for c in expected]


@on_both_flavors
@pytest.mark.parametrize("keeps_up", [False, True], ids=["late", "in_step"])
def test_a_rename_swap(source, sidecar, keeps_up):
    sidecar.config["table.include.list"] = f"{source.name}.ships"
    source.execute("CREATE TABLE ships (id INT PRIMARY KEY, crew INT DEFAULT 4)")
    frames = catch_up_as_frames(sidecar)
    for script in (
        "INSERT INTO ships (id) VALUES (1); CREATE TABLE _ships_gho LIKE ships",
        "ALTER TABLE _ships_gho ADD flag VARCHAR(9) DEFAULT 'none' AFTER id",
        "INSERT INTO ships (id) VALUES (2); INSERT INTO _ships_gho (id, crew) SELECT * FROM ships",
        "RENAME /* gh-ost */ TABLE ships TO _ships_del, _ships_gho TO ships",
        "INSERT INTO ships (id) VALUES (3); DROP TABLE _ships_del",
    ):
        source.execute(script)
        frames += catch_up_as_frames(sidecar) if keeps_up else b""
    frames += catch_up_as_frames(sidecar)

    records = decode_records(frames)
    assert (tables(records), column(records)) == (["ships"] * 3, [1, 2, 3])
    assert rows(records)[1:] == [{"id": 2, "crew": 4}, select_row(source, "ships", 3)]
    assert row_fields(schemas(frames)[-1][2])["flag"]["default"] == "none"


@on_both_flavors
def test_each_default_in_a_schema_is_the_value_that_the_server_fills_in(source, sidecar):
    declarations = [
        "TINYINT DEFAULT -128",
        "INT UNSIGNED DEFAULT 4294967295",
        "BOOL DEFAULT TRUE",
        "INT(5) ZEROFILL DEFAULT 42",
        "DOUBLE DEFAULT -1.25e-7",
        "DECIMAL(30,4) DEFAULT -0.5",
        "BIT DEFAULT 1",
        "BIT(12) DEFAULT b'101000000001'",
        "YEAR DEFAULT 2155",
        "DATE DEFAULT '1000-01-01'",
        "TIME(3) DEFAULT '-100:02:03.25'",
        "DATETIME(6) DEFAULT '2031-04-09 05:17:00.25'",
        "TIMESTAMP(2) DEFAULT '2031-04-09 05:17:00.5'",
        "VARCHAR(9) DEFAULT 'NULL'",
        "VARCHAR(9) DEFAULT ''",
        r"VARCHAR(9) DEFAULT 'a''\\\n\"é'",
        "VARCHAR(9) DEFAULT '😀'",
        "CHAR(4) CHARSET latin1 DEFAULT 'é'",
        "VARCHAR(30) DEFAULT 'CURRENT_TIMESTAMP'",
        "BINARY(3) DEFAULT 'a'",
        "VARBINARY(4) DEFAULT x'ff0027'",
        "VARBINARY(4) DEFAULT ''",
        "ENUM('a', 'it''s') DEFAULT 'it''s'",
        "SET('x', 'y') DEFAULT 'x,y'",
    ]
    columns = ", ".join(f"c{number} {d}" for number, d in enumerate(declarations))
    source.query(f"CREATE TABLE kits ({columns}); INSERT INTO kits VALUES ()")
    [record] = catch_up(sidecar, "--set", "schemas.enable=true")
    fields = record.value["schema"]["fields"][1]["fields"]
    filled = record.value["payload"]["after"].values()
    wrong = {
        declaration: (field.get("default"), value)
        for declaration, field, value in zip(declarations, fields, filled, strict=True)
        if field.get("default") != value
    }
    assert wrong == {}


@on_mariadb
def test_a_column_name_that_is_used_again_does_not_keep_its_type(source, sidecar):
    source.execute("CREATE TABLE hosts (id INT PRIMARY KEY, a UUID, b BINARY(16))")
    catch_up(sidecar)
    source.execute("""
        ALTER TABLE hosts RENAME COLUMN a TO b, RENAME COLUMN b TO a;
        INSERT INTO hosts (id, a, b) VALUES (1, 'sixteen bytes ok', UUID());
    """)
    selected = select_row(source, "hosts", 1)
    source.execute("ALTER TABLE hosts ADD n INT")
    assert rows(decode_records(catch_up_as_frames(sidecar)))[0]["a"] == selected["a"]


@on_mariadb
def test_a_uuid_column_stays_text_through_renames(source, sidecar):
    source.execute("CREATE TABLE hosts (id INT PRIMARY KEY, a UUID)")
    catch_up(sidecar)
    source.execute("ALTER TABLE hosts RENAME COLUMN a TO b; INSERT INTO hosts VALUES (1, UUID())")
    selected = select_row(source, "hosts", 1)
    source.execute("ALTER TABLE hosts RENAME COLUMN b TO c")
    assert rows(catch_up(sidecar)) == [selected]


@on_both_flavors
def test_a_table_that_joins_the_capture_later_is_described(source, relay):
    source.execute("CREATE TABLE lamps (id INT PRIMARY KEY, watts INT DEFAULT 60)")
    catch_up(relay, "--set", f"table.exclude.list={source.name}.lamps")
    source.execute("INSERT INTO lamps (id) VALUES (1)")
    [(*_, value_schema)] = schemas(catch_up_as_frames(relay))
    assert row_fields(value_schema)["watts"]["default"] == 60


@on_both_flavors
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("ADD PRIMARY KEY (t); ALTER TABLE pegs DROP PRIMARY KEY", "ADD x INT"),
        ("ADD UNIQUE u (t(1)); DROP INDEX u ON pegs", "ADD x INT"),
        ("ADD x INT", "ADD PRIMARY KEY (t)"),
        ("ADD x INT", "ADD UNIQUE (t(1))"),
    ],
)
def test_a_late_reader_uses_no_key_of_another_time(source, sidecar, before, after):
    first, _, second = before.partition(";")
    source.execute(f"CREATE TABLE pegs (t VARCHAR(9) NOT NULL, n INT); ALTER TABLE pegs {first}")
    catch_up(sidecar)
    source.execute(f"""
        {second or "ALTER TABLE pegs COMMENT ''"};
        INSERT INTO pegs (t, n) VALUES ('a', 1), ('a', 2); DELETE FROM pegs WHERE n = 1;
        ALTER TABLE pegs {after};
    """)
    assert {record.key for record in catch_up(sidecar)} == {None}


@on_mariadb
@pytest.mark.parametrize(
    "later", ["ALTER TABLE hosts MODIFY id UUID COMMENT 'x'", "RENAME TABLE hosts TO guests"]
)
def test_a_late_reader_takes_types_from_the_statement(source, sidecar, later):
    source.execute("""
        CREATE TABLE hosts (id UUID PRIMARY KEY, d DECIMAL(3, 1), KEY (d), a INET4);
        ALTER TABLE hosts ADD (n INT, b INET6);
        INSERT INTO hosts VALUES (UUID(), NULL, '192.0.2.1', 1, '2001:db8::');
    """)
    selected = source.query("SELECT * FROM hosts")
    source.execute(later)
    assert [tuple(row.values()) for row in rows(catch_up(sidecar))] == selected


@on_mariadb
def test_a_late_reader_knows_a_dropped_sequence_and_a_dropped_versioned_table(source, sidecar):
    source.execute("CREATE SEQUENCE tickets; SELECT NEXTVAL(tickets); DROP SEQUENCE tickets")
    assert catch_up(sidecar) == []
    source.execute("""
        CREATE TABLE ages (id INT PRIMARY KEY, s TIMESTAMP(6) AS ROW START,
            e TIMESTAMP(6) AS ROW END, PERIOD FOR SYSTEM_TIME (s, e)) WITH SYSTEM VERSIONING;
        INSERT INTO ages (id) VALUES (1); DROP TABLE ages;
    """)
    assert_run_stops(sidecar, NEEDS_A_PERSON, "system versioning")
