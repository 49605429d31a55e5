"""The transforms. A connector takes seconds to start, so each case has a chain for each table."""

from collections.abc import Iterable

from differential.case import PREFIX, Case
from differential.chains import TOMBSTONE, Step, chain, on, step, unwrap, when
from harness.properties import Properties

_KEEP_NULLS: Properties = {"replace.null.with.default": False}
_WITH_TRUNCATES: Properties = {"skipped.operations": "none"}


def _for_each(script: str, tables: Iterable[str]) -> str:
    return "".join(script.replace("$t", table) for table in tables)


_BOATS = """
    CREATE TABLE $t (id int PRIMARY KEY, name varchar(60) NOT NULL, crew int DEFAULT 4,
        price decimal(8,2), note varchar(9) DEFAULT 'none', built date);
"""
_WHOLE_ROWS = "ALTER TABLE $t REPLICA IDENTITY FULL;"
_LIFE = """
    INSERT INTO $t VALUES (1, 'Åland "A"', 7, -3.14, 'new', '2020-01-06'),
        (2, 'b', NULL, NULL, NULL, NULL);
    UPDATE $t SET crew = NULL WHERE id = 1;
    UPDATE $t SET id = 3 WHERE id = 2;
    DELETE FROM $t WHERE id = 1;
"""
_TRUNCATE = "TRUNCATE $t;"


def _case(
    name: str,
    chains: dict[str, list[Step]],
    config: Properties,
    *,
    last: Iterable[Step] = (),
    setup: str = _BOATS + _WHOLE_ROWS,
    changes: str = _LIFE + _TRUNCATE,
    avro: bool = True,
) -> Case:
    steps = [each for table, steps in chains.items() for each in on(f"{table}.*", *steps)]
    return Case(
        name,
        _for_each(setup, chains),
        _for_each(changes, chains),
        {**chain(*steps, *last), **_WITH_TRUNCATES, **config},
        partitions=1,
        avro=avro,
    )


_EXTRAS = "op,table,source.ts_ms,lsn:position,source.db,snapshot,id:tx,total_order,nowhere"
_DASHES = step(
    "RegexRouter", regex=r"([^.]+)\.([^.]+)\.(?<table>[^.]+)", replacement="$1-$2-${table}"
)

UNWRAP = _case(
    "unwrap",
    {
        "plain": [step("ExtractNewRecordState")],
        "dropping": [unwrap("drop", {"add.fields": _EXTRAS, "add.fields.prefix": ""})],
        "burying": [unwrap("delete-to-tombstone", {"add.headers": _EXTRAS})],
        "rewriting": [unwrap("rewrite", {"add.fields": _EXTRAS})],
        "twice": [
            unwrap(
                "rewrite-with-tombstone",
                {"add.headers": "op,source.table:t", "add.headers.prefix": "x-", **_KEEP_NULLS},
            )
        ],
        "thinning": [
            step("InsertHeader", {"header": "gone", "value.literal": '["id", "note", "name"]'}),
            unwrap("rewrite", {"drop.fields.header.name": "gone"}),
        ],
        "cutting": [
            step("InsertHeader", {"header": "gone", "value.literal": '["id","name"]'}),
            step("InsertField$Key", {"static.field": "site", "static.value": "north"}),
            unwrap(
                "drop",
                {
                    "drop.fields.header.name": "gone",
                    "drop.fields.from.key": True,
                    "drop.fields.keep.schema.compatible": False,
                },
            ),
        ],
        "shard1": [],
        "shard2": [],
        "joined": [
            step(
                "ToLogicalTopicRouter",
                {
                    "topic.regex": r"(.*)\.public\.joined",
                    "topic.replacement": "$1.all-joined",
                    "schema.name.adjustment.mode": "avro",
                },
            ),
            unwrap("rewrite"),
        ],
    },
    {
        "provide.transaction.metadata": True,
        "value.converter.replace.null.with.default": False,
        "value.converter.ignore.default.for.nullables": True,
    },
    last=[
        step(
            "ByLogicalTableRouter",
            {
                "topic.regex": r"(.*)shard\d",
                "topic.replacement": "$1shards",
                "key.field.regex": r".*shard(\d)",
                "key.field.replacement": "$1",
            },
        ),
        *on("(plain|twice|transaction)", _DASHES),
    ],
)

_UNSTEADY = "ts_ms,ts_us,ts_ns,source_version"
FIELDS = _case(
    "fields",
    {
        "rekeyed": [
            unwrap("rewrite"),
            step("ValueToKey", fields="name,crew"),
            step("SetSchemaMetadata$Key", {"schema.name": "fleet.Name", "schema.version": 3}),
        ],
        "bare": [
            step("ExtractField$Key", field="id"),
            step("ExtractField$Value", {"field": "after.price", "field.syntax.version": "V2"}),
        ],
        "renamed": [
            unwrap("rewrite-with-tombstone", _KEEP_NULLS),
            step("ReplaceField$Value", exclude="price", renames="name:title,note:name"),
            step("ReplaceField$Key", renames="id:boat"),
            step(
                "InsertField$Value",
                {
                    "topic.field": "topic!",
                    "partition.field": "part",
                    "timestamp.field": "at?",
                    "static.field": "site",
                    "static.value": "north",
                },
            ),
            step("SetSchemaMetadata$Value", {"schema.name": "fleet.Boat"}),
        ],
        "flat": [
            step("Flatten$Value", delimiter="_"),
            step("ReplaceField$Value", exclude=_UNSTEADY),
            step("Flatten$Key"),
        ],
        "hoisted": [
            unwrap("drop"),
            step("ReplaceField$Value", include="id,note,price", exclude="id"),
            step("HoistField$Value", field="row"),
            step("HoistField$Value", field="outer"),
            step("ExtractField$Key", field="id"),
            step("HoistField$Key", field="boat"),
        ],
        "headed": [
            unwrap("rewrite"),
            step(
                "HeaderFrom$Value",
                fields="name,crew,price,built",
                headers="n,c,p,b",
                operation="move",
            ),
            step("HeaderFrom$Key", fields="id", headers="key", operation="copy"),
            step("DropHeaders", headers="__debezium.context.taskId,b"),
        ],
        "filtered": [step("Filter")],
        "untouched": [],
    },
    {},
    last=[
        when(("HasHeaderKey", "name", "__debezium.oldkey"), step("Filter")),
        when(TOMBSTONE, step("InsertHeader", {"header": "gone", "value.literal": "true"})),
        when(
            TOMBSTONE, step("InsertHeader", {"header": "v", "value.literal": "1.50"}), negate=True
        ),
    ],
)

_KINDS = """
    CREATE TABLE $t (id int PRIMARY KEY, big bigint DEFAULT 300, ratio real, wide float8,
        price decimal(24,2) DEFAULT 1.5, flag boolean, digits text NOT NULL, word text, blob bytea,
        day date, clock time(3), stamp timestamp(3) DEFAULT '2001-02-03', zoned timestamptz,
        tags text[]);
"""
_KIND_ROWS = """
    INSERT INTO $t VALUES
        (1, 1578291501123, 1.1, -1e300, -98765432109876543210.99, true, '-12', 'TRUE', '\\xfbff',
            '2020-12-27', '06:18:21.25', '2021-01-01 00:07:08.009', '2020-03-08 09:30:00.12+00',
            '{a}'),
        (2, -1, 'NaN', 0.5, 0.5, false, '+007', 'yes', '', '1582-10-04', '23:59:59.999',
            '0044-03-15 12:00', '1969-12-31 23:59:59+00', '{}'),
        (3, NULL, NULL, NULL, NULL, NULL, '0', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
    UPDATE $t SET big = 5 WHERE id = 3;
    DELETE FROM $t WHERE id = 2;
    TRUNCATE $t;
"""
_NUMBERS = ("big", "ratio", "wide", "price", "flag", "digits", "day", "clock", "stamp")
_CONNECT_TIMES: Properties = {"time.precision.mode": "connect"}


def _cast(to: str, *more: str) -> list[Step]:
    return [step("Cast$Value", spec=",".join(f"{name}:{to}" for name in (*_NUMBERS, *more)))]


def _time(name: str, target: str, options: Properties | None = None) -> Step:
    return step(
        "TimestampConverter$Value", {"field": name, "target.type": target, **(options or {})}
    )


def _flat(
    name: str, chains: dict[str, list[Step]], config: Properties, *, avro: bool = True
) -> Case:
    steps = [each for table, steps in chains.items() for each in on(table, *steps)]
    return Case(
        name,
        _for_each(_KINDS + _WHOLE_ROWS, chains),
        _for_each(_KIND_ROWS, chains),
        {**chain(unwrap("rewrite", _KEEP_NULLS), *steps), **_WITH_TRUNCATES, **config},
        partitions=1,
        avro=avro,
    )


_EVERY_LETTER = "G y yy YYYY M MM MMM MMMM w W D d F E EEEE u a H k K h mm ss S SSSSSS z Z X 'o''c'"
VALUES = _flat(
    "casts_masks_and_times",
    {
        **{f"to_{to}": _cast(to) for to in ("int8", "int32", "int64", "float64")},
        # Java 17 prints some large floats with a digit too many.
        "to_float32": [step("Cast$Value", spec="wide:float32,price:float32,digits:float32")],
        "to_boolean": _cast("boolean", "word"),
        "to_string": [*_cast("string", "blob"), step("Cast$Key", spec="id:int16")],
        "whole": [step("ExtractField$Key", field="id"), step("Cast$Key", spec="string")],
        "zeroed": [
            step("MaskField$Value", fields="big,ratio,flag,digits,word,day,clock,stamp,tags")
        ],
        "replaced": [
            step("MaskField$Value", _KEEP_NULLS, fields="big,wide,digits,word", replacement="12"),
            step("MaskField$Key", fields="id", replacement="9"),
        ],
        "printed": [
            _time("stamp", "string", {"format": _EVERY_LETTER}),
            _time("day", "string", {"format": _EVERY_LETTER}),
            _time("clock", "unix", {"unix.precision": "nanoseconds"}),
            _time("big", "Date"),
        ],
        "parsed": [
            _time("stamp", "string", {"format": "EEE, d MMM yyyy hh:mm:ss.SSS a z"}),
            _time("stamp", "unix", {"format": "EEE, d MMM yyyy hh:mm:ss.SSS a z"}),
            _time("zoned", "Timestamp", {"format": "yyyy-MM-dd'T'HH:mm:ss"}),
            _time("day", "string", {"format": "yyyyMMdd'+02:30'"}),
            _time("day", "Time", {"format": "yyyyMMddXXX"}),
            _time("big", "Timestamp", {"unix.precision": "microseconds"}),
        ],
    },
    _CONNECT_TIMES,
)

_TIMES = """
    CREATE TABLE $t (id int PRIMARY KEY, millis timestamp(3), micros timestamp, zoned timestamptz,
        clock timetz, day date);
    ALTER TABLE $t REPLICA IDENTITY FULL;
"""
_TIME_ROWS = """
    INSERT INTO $t SELECT n, t, t, t, '06:18:21.25+02', t FROM unnest('{2020-01-06 06:18:21.12,
        2020-03-08 02:30, 2020-03-08 07:30, 2020-11-01 01:30, 2020-11-01 05:30,
        1969-12-31 23:59:59.5, 2050-07-01, 2999-07-01, NULL}'::timestamp[])
        WITH ORDINALITY AS times (t, n);
    UPDATE $t SET day = NULL WHERE id = 1;
    DELETE FROM $t WHERE id = 2;
    TRUNCATE $t;
"""


def _zone(name: str, options: Properties | None = None) -> list[Step]:
    return [step("TimezoneConverter", {"converted.timezone": name, **(options or {})})]


TIME_ZONES = _case(
    "time_zones",
    {
        "named": _zone("America/New_York"),
        "fixed": _zone("-03:30"),
        "included": _zone(
            "Asia/Seoul",
            {"include.list": "source:included:after.zoned,included:source.ts_us"},
        ),
        "excluded": _zone("Australia/Lord_Howe", {"exclude.list": "excluded:micros"}),
        "spared": _zone("+01:00", {"exclude.list": f"topic:{PREFIX}.public.spared"}),
    },
    {},
    setup=_TIMES,
    changes=_TIME_ROWS,
)

_OUTBOX = """
    CREATE TABLE $t (id uuid PRIMARY KEY, aggregatetype text NOT NULL, aggregateid text,
        type text DEFAULT 'made', payload json, version int, part int, at timestamp(6));
"""
_EVENTS = r"""
    INSERT INTO $t SELECT md5(n::text)::uuid,
        CASE WHEN '$t' ~ 'expanded|keeping' AND n IN (3, 5, 6) THEN '$t_text' ELSE '$t' END,
        key, nullif(key, 'b'), payload::json, 2, 0, '2020-01-06 06:18:21.123456'
    FROM (VALUES
        (1, 'a', '{"id": 1, "big": 3000000000, "price": 1.50, "paid": true,
            "to": {"s": "\u00c5\n"}}'),
        (2, 'b', '{"id": 2, "big": 4000000000, "price": 1e3, "paid": false, "to": {"s": ""}}'),
        (3, NULL, NULL),
        (4, 'a', '{"none": null, "no": [], "ns": [1, null, 2],
            "os": [{"a": 1}, {"a": 2}], "e": {}}'),
        (5, 'a', '{"mixed": [1, "a"]}'),
        (6, 'a', '[1, 2]')) AS events (n, key, payload);
    UPDATE $t SET type = 'changed';
    DELETE FROM $t;
"""


def _outbox(options: Properties | None = None) -> list[Step]:
    topic = {"route.topic.replacement": PREFIX + ".events.${routedByValue}"}
    return [step("outbox.EventRouter", {**topic, **(options or {})})]


OUTBOX = _case(
    "outbox",
    {
        "plain": _outbox(),
        "placed": _outbox(
            {
                "table.fields.additional.placement": "type:envelope:kind,at:header,part:partition,"
                "type:header:eventType,nowhere:header",
                "table.field.additional.missing": "ignore",
                "table.field.event.schema.version": "version",
                "table.field.event.key": "id",
                "table.field.event.id": "version",
            }
        ),
        "dated": [
            *_outbox(
                {
                    "table.fields.additional.placement": "at:envelope",
                    "table.field.event.timestamp": "at",
                }
            ),
            step("InsertField$Value", {"timestamp.field": "sent!", "topic.field": "topic"}),
        ],
        "burying": [
            *_outbox({"route.tombstone.on.empty.payload": True}),
            step("RegexRouter", regex="(.*)events(.*)", replacement="$1facts$2"),
        ],
        "expanded": _outbox({"table.expand.json.payload": True}),
        "keeping": _outbox(
            {
                "table.expand.json.payload": True,
                "table.json.payload.null.behavior": "optional_bytes",
                "table.json.payload.empty.array.behavior": "optional_string",
                "table.fields.additional.placement": "type:envelope",
            }
        ),
        "byfield": [
            step("InsertField$Key", {"static.field": "site", "static.value": "north"}),
            unwrap("drop", {"route.by.field": "aggregatetype"}),
        ],
    },
    {"skipped.operations": "t"},
    last=[
        step("RegexRouter", regex="byfield", replacement=PREFIX + ".by-field"),
        when(TOMBSTONE, step("InsertHeader", {"header": "gone", "value.literal": "yes, 1"})),
    ],
    setup=_OUTBOX,
    changes=_EVENTS,
)

# A snapshot, schema changes and the bounds of transactions pass through the same chain.
ON_MYSQL = Case(
    "transforms",
    _for_each(
        _BOATS + "INSERT INTO $t VALUES (8, 'a', 1, 1, 'a', NULL), (9, 'b', 2, 2, 'b', NULL);",
        ("boats", "hidden"),
    )
    + "CREATE TABLE logs (id int NOT NULL, line varchar(9)); INSERT INTO logs VALUES (1, 'a');"
    + "CREATE TABLE keyless_hidden (n int); INSERT INTO keyless_hidden VALUES (1);",
    _for_each(_LIFE + _TRUNCATE, ("boats", "hidden"))
    + "ALTER TABLE logs ADD level int DEFAULT 3; INSERT INTO logs VALUES (2, 'b', NULL);"
    + "UPDATE logs SET line = 'c' WHERE id = 2; DELETE FROM logs WHERE id = 1;",
    {
        **chain(
            *on("hidden", step("Filter")),
            *on("logs", unwrap("rewrite"), step("ValueToKey", fields="id")),
            *on("logs", step("ExtractField$Key", field="id")),
            unwrap("delete-to-tombstone", {"add.fields": "op,table,snapshot"}),
            step("InsertHeader", {"header": "site", "value.literal": "north"}),
            step("ReplaceField$Value", exclude="price,schemaName"),
            _DASHES,
            step("RegexRouter", regex=r"[^.-]+", replacement="$0.ddl"),
        ),
        **_CONNECT_TIMES,
        **_WITH_TRUNCATES,
        "snapshot.mode": "initial",
        "provide.transaction.metadata": True,
    },
    partitions=1,
)

ON_POSTGRES = [UNWRAP, FIELDS, VALUES, TIME_ZONES, OUTBOX]
