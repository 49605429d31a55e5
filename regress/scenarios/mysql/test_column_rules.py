"""Masks, keys and converters, on the facts that only the sidecar has to work for."""

import hashlib

from scenarios.events import column, rows
from scenarios.mysql.outputs import peek_at_frames, row_fields, schemas
from scenarios.mysql.servers import on_both_flavors, on_mysql
from scenarios.runs import BAD_CONFIG, JSON_OUTPUT, assert_run_stops, catch_up, complaints

CONVERTERS = "io.debezium.connector.binlog.converters."
PLACEHOLDER = "__debezium_unavailable_value"


@on_both_flavors
def test_declared_types_outlive_their_table(source, sidecar):
    """The reader comes too late for one table's catalog, and in time for its twin's."""
    sidecar.config |= {
        "column.propagate.source.type": ".*",
        "column.mask.hash.v2.SHA-256.with.salt.pepper": r".*\.secret",
        "converters": "flags",
        "flags.type": f"{CONVERTERS}TinyIntOneToBooleanConverter",
    }
    types = """
        BOOL; TINYINT(1); TINYINT; MEDIUMINT UNSIGNED; BIGINT; YEAR; FLOAT; DOUBLE; DECIMAL(7,2);
        BIT(9); CHAR(3); VARCHAR(300) CHARACTER SET gbk; BINARY(4); VARBINARY(5); TINYTEXT; TEXT;
        MEDIUMBLOB; LONGTEXT; ENUM('a','b'); SET('a','b','c'); DATE; TIME(2); DATETIME;
        TIMESTAMP(6); POINT; GEOMETRY
    """
    columns = ", ".join(f"c{number} {each} NULL" for number, each in enumerate(types.split(";")))
    for table in "gone", "stays":
        source.execute(f"""
            CREATE TABLE {table} (secret VARCHAR(12), {columns});
            INSERT INTO {table} (secret, c0, c1, c2) VALUES ('x', 5, 0, 1);
        """)
    source.execute("DROP TABLE gone")
    frames = peek_at_frames(sidecar)
    gone, stays = (row_fields(schema) for _, _, schema in schemas(frames))
    assert gone == stays
    first, second = rows(catch_up(sidecar))
    assert first == second
    assert (first["c0"], first["c1"], first["c2"]) == (True, False, 1)
    assert first["secret"] == hashlib.sha256(b"pepperx").hexdigest()[:12]


@on_both_flavors
def test_rules_on_values_that_noblob_leaves_out(source, sidecar):
    sidecar.config |= {
        "column.mask.hash.v2.SHA-256.with.salt.pepper": r".*\.hashed",
        "column.truncate.to.2.chars": r".*\.cut",
        "column.mask.with.3.chars": r".*\.starred",
        "skip.messages.without.change": True,
        "column.exclude.list": r".*\.visits",
        "message.key.columns": r".*\.files:code",
    }
    source.execute("""
        CREATE TABLE files (
            id INT PRIMARY KEY, code INT, n INT, visits INT, hashed TEXT, cut TEXT, starred TEXT);
        INSERT INTO files VALUES (1, 7, 0, 0, 'h', 'long', 's');
        SET binlog_row_image = 'NOBLOB';
        UPDATE files SET visits = 1; UPDATE files SET n = 1; UPDATE files SET cut = 'other';
    """)
    records = catch_up(sidecar)
    assert [record.key for record in records] == [{"code": 7}] * 3
    assert column(records, "cut") == ["lo", PLACEHOLDER, "ot"]
    assert column(records, "hashed")[1:] == [PLACEHOLDER] * 2
    assert column(records, "starred") == ["***"] * 3


@on_mysql
def test_topic_names_and_dead_letters(source, sidecar, name):
    sidecar.config |= {
        "topic.naming.strategy": "io.debezium.schema.DefaultRegexTopicNamingStrategy",
        "topic.regex": r"(.*)_\d",
        "topic.replacement": "$1",
        "errors.tolerance": "all",
        "errors.deadletterqueue.topic.name": "dead",
    }
    source.execute(f"""
        CREATE TABLE shard_1 (id INT PRIMARY KEY, n BIGINT UNSIGNED, span TIME);
        INSERT INTO shard_1 VALUES (1, {2**64 - 1}, '-30:00'), (2, 2, NULL);
    """)
    letter, sent = catch_up(sidecar)
    assert (letter.topic, letter.value["after"]["n"]) == ("dead", 2**64 - 1)
    assert sent.topic == f"{name}.{source.name}.shard"
    assert sent.key["__dbz__physicalTableIdentifier"].endswith(f"{source.name}.shard_1")


@on_mysql
def test_a_fallback_replaces_zero_dates_and_nothing_else(source, sidecar):
    sidecar.config |= {
        "converters": "zero",
        "zero.type": f"{CONVERTERS}ZeroDateFallbackConverter",
        "zero.fallback.date": "1970-01-03",
        f"zero.column.{source.name}.days.own.fallback": "1970-01-05",
        f"zero.column.{source.name}.days.none.fallback": "NULL",
    }
    source.execute("""
        CREATE TABLE days (id INT PRIMARY KEY, day DATE, own DATE, none DATE NOT NULL);
        SET sql_mode = '';
        INSERT INTO days VALUES (1, '1970-01-02', NULL, '1970-01-02'), (2, 0, 0, 0);
    """)
    assert rows(catch_up(sidecar)) == [
        {"id": 1, "day": 1, "own": None, "none": 1},
        {"id": 2, "day": 2, "own": 4, "none": None},
    ]


@on_mysql
def test_mistakes_in_converters(source, sidecar):
    sidecar.config |= {
        "converters": "sink",
        "sink.type": f"{CONVERTERS}JdbcSinkDataTypesConverter",
        "sink.selector.boolean": r".*\.word",
    }
    source.execute("CREATE TABLE words (word TEXT); INSERT INTO words VALUES ('yes')")
    assert_run_stops(sidecar, BAD_CONFIG, "sink.selector.boolean", "cannot convert a TEXT")

    sidecar.config |= {
        "converters": "mine,zero,absent",
        "mine.type": "com.example.IsbnConverter",
        "mine.schema.name": "isbn",
        "zero.type": f"{CONVERTERS}ZeroDateFallbackConverter",
        "zero.fallback.date": "2031-02-30",
        "zero.fallback.timestamp": "2031-02-03 04:05:06",
        "zero.target.types": "DATE,TIME",
    }
    mistakes = "mine.type names a Java class", "absent.type is required", '"sink.type"', '"TIME"'
    stopped = assert_run_stops(sidecar, BAD_CONFIG, *mistakes, "2031-02-30", "00:00:00Z")
    assert "mine.schema.name" not in stopped.stderr


@on_both_flavors
def test_patterns_that_match_nothing_are_reported(source, relay):
    source.execute("CREATE TABLE cards (id INT PRIMARY KEY, pan TEXT); CREATE TABLE tills (id INT)")
    relay.config |= {
        "database.include.list": f"{source.name},nowhere",
        "table.include.list": r".*\.cards,.*\.tills,cards",
        "column.mask.with.4.chars": r".*\.pan,.*\.pin",
    }
    run = relay.catch_up(*JSON_OUTPUT)
    unmatched = [line.split('"')[1] for line in complaints(run) if " matches no " in line]
    assert unmatched == ["nowhere", "cards", r".*\.pin"]
    relay.config |= {"guardrail.collections.max": 1, "guardrail.collections.limit.action": "fail"}
    assert_run_stops(relay, BAD_CONFIG, "2 tables are captured")
