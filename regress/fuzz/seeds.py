"""Writes seeds and a dictionary for each fuzz target, from the differential cases and examples.

Each target's first comment says how its input is laid out.
"""

import io
import itertools
import json
import re
import sys
import zlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import fastavro

from differential import mysql as mysql_cases
from differential import postgres as postgres_cases
from differential.case import PREFIX, Case
from differential.mysql import types
from harness.mysql import BINLOG_SERVERS, BinlogServer
from harness.paths import ROOT
from harness.postgres import Postgres
from harness.properties import as_strings
from harness.relay import Relay
from harness.source import Source

SEPARATOR = b"\n~~\n"
LARGEST = 12_000
HEADER_SIZE = 19
QUERY, TABLE_MAP, WRITE_ROWS, PARTIAL_UPDATE_ROWS = 2, 19, 30, 39
GROUP_STARTS = (33, 34, 42, 162)

# What the cases do not make a server log.
_FRAMING = """
    CREATE TABLE framed (id int PRIMARY KEY, note text, wide char(3) CHARSET utf16,
        far varchar(3) CHARSET sjis);
    XA START 'x'; INSERT INTO framed VALUES (1, 'a', 'é', '語'); XA END 'x'; XA PREPARE 'x';
    XA COMMIT 'x';
    BEGIN; INSERT INTO framed (id) VALUES (2); SAVEPOINT s; CREATE TEMPORARY TABLE scrap (a int);
    DELETE FROM framed; ROLLBACK TO s; COMMIT;
"""
_OF_MYSQL = """
    SET gtid_next = 'AUTOMATIC:tagged'; UPDATE framed SET note = 'b'; SET gtid_next = 'AUTOMATIC';
    SET binlog_transaction_compression = ON; UPDATE framed SET note = REPEAT('c', 900);
"""
_OF_MARIADB = """
    SET GLOBAL log_bin_compress = ON, log_bin_compress_min_len = 10;
    CREATE TABLE packed (a text COMPRESSED, b varchar(900) COMPRESSED);
    INSERT INTO packed VALUES (REPEAT('a', 900), 'b');
    SET GLOBAL log_bin_compress = OFF, mysql56_temporal_format = OFF;
    CREATE TABLE odd (inet4 inet4, inet6 inet6, uuid uuid, time time, datetime datetime,
        timestamp timestamp);
    INSERT INTO odd VALUES ('192.0.2.1', '::ffff:192.0.2.1', UUID(), '01:02:03', NOW(), NOW());
    SET GLOBAL mysql56_temporal_format = ON;
    INSERT INTO packed VALUES (REPEAT('a', 900), REPEAT('b', 900));
"""
_OUTPUTS = (
    b"format=json",
    b"format=avro",
    b"value.converter=StringConverter\nerrors.tolerance=all\nerrors.deadletterqueue.topic.name=d",
)
_MODULES = "org.apache.kafka.common.security"
_LOGINS = {
    "PLAIN": f'{_MODULES}.plain.PlainLoginModule required username="u" password="p\\"q";',
    "OAUTHBEARER": f"{_MODULES}.oauthbearer.OAuthBearerLoginModule required /* c */ clientId='i'"
    " clientSecret=s extension_a=b;",
}
_EDITS = (
    "JSON_SET(doc, '$.a', 1, '$.pad', 'short')",
    "JSON_REMOVE(doc, '$.list[1]', '$.\"a b\"')",
    "JSON_REPLACE(doc, '$.list[last]', true, '$.a', 7)",
)


class Seeds:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._kinds: set[object] = set()

    def add(self, target: str, choices: int | None, *parts: bytes, kind: object = None) -> None:
        """Only the first of each kind is kept."""
        seed = (b"" if choices is None else bytes([choices])) + SEPARATOR.join(parts)
        if len(seed) > LARGEST or (target, kind or seed) in self._kinds:
            return
        self._kinds.add((target, kind or seed))
        (self.folder / target).mkdir(parents=True, exist_ok=True)
        (self.folder / target / f"{zlib.crc32(seed):08x}").write_bytes(seed)

    def add_words(self, target: str, words: set[str]) -> None:
        kept = [SEPARATOR, *(word.encode() for word in sorted(words) if 1 < len(word) < 60)]
        lines = ("".join(f"\\x{byte:02x}" for byte in word) for word in kept)
        (self.folder / f"{target}.dict").write_text("".join(f'"{line}"\n' for line in lines))


def words_in(*patterns: str) -> set[str]:
    """The words of the string literals in these sources."""
    sources = (path.read_text() for pattern in patterns for path in ROOT.glob(pattern))
    literals = (text for source in sources for text in re.findall(r'"((?:[^"\\\n]|\\.)*)"', source))
    return {word for text in literals for word in re.findall(r"[\w.$-]+", text)}


def config_of(case: Case) -> dict[str, str]:
    return {name: value.replace(PREFIX, "shop") for name, value in as_strings(case.config).items()}


def as_properties(config: dict[str, str]) -> bytes:
    return "".join(f"{k}={v}\n" for k, v in config.items()).replace("\\", "\\\\").encode()


def chains_of(config: dict[str, str]) -> Iterator[dict[str, str]]:
    """A case has a chain for each of its tables. Here each stands alone, for any table."""
    steps = config.get("transforms", "").split(",")
    rest = {k: v for k, v in config.items() if not k.startswith(("transforms", "predicates"))}
    rest |= {k: ".*name" for k in rest if k.startswith(("column.mask", "column.truncate"))}
    first = list(itertools.takewhile(lambda s: f"transforms.{s}.predicate" not in config, steps))
    groups = itertools.groupby(steps, lambda s: config.get(f"transforms.{s}.predicate"))
    for _, group in groups:
        names = list(dict.fromkeys([*first, *group]))
        own = tuple(f"transforms.{name}." for name in names)
        chain = {k: v for k, v in config.items() if k.startswith(own)}
        for name in {v for k, v in chain.items() if k.endswith(".predicate")}:
            prefix = f"predicates.{name}."
            chain |= {k: v for k, v in config.items() if k.startswith(prefix)}
            chain |= {k: ".*" for k in chain if k == f"{prefix}pattern"} | {"predicates": name}
        yield {**rest, "transforms": ",".join(names), **chain}


def add_configs(seeds: Seeds) -> None:
    cases = [*postgres_cases.CASES, *mysql_cases.CASES["mysql"]]
    chains = [chain for case in cases for chain in chains_of(config_of(case))]
    texts = (b"12", b'{"a":[{"b":1},{"c":null}],"d":"\\u00e5","e":1.5}', b"2020-01-06")
    required = {"name": "n", "topic.prefix": "p", "database.hostname": "h", "database.user": "u"}
    required |= {"database.dbname": "d", "database.password": "${file:secrets:key}${env:SECRET}"}
    worker = b"format=avro\ntopic.creation.default.partitions=1\n"
    worker += b"topic.creation.default.replication.factor=1"
    for number, chain in enumerate(chains):
        for turn, (output, value) in enumerate(zip(_OUTPUTS, texts, strict=True)):
            options = as_properties(chain) + output
            seeds.add("options", (number + turn) % 32, options, b"boats", value, kind=options)
        config = required | chain
        text = as_properties(config) if number % 3 else json.dumps({"config": config}).encode()
        seeds.add("config", number % 4, text, worker, b"key=value", kind=text)
    for mechanism, login in _LOGINS.items():
        config = required | {"bootstrap.servers": "b:1", "security.protocol": "SASL_SSL"}
        config |= {"sasl.mechanism": mechanism, "sasl.jaas.config": login}
        seeds.add("config", 0, as_properties(config))
    for suffix, choices in itertools.product(("json", "properties"), (0, 1)):
        for path in ROOT.glob(f"examples/**/*.{suffix}"):
            seeds.add("config", choices, path.read_bytes())


def container_of(schema: str, value: bytes) -> bytes:
    metadata = {"avro.schema": schema, "avro.codec": "null"}
    metadata |= {"rowcast.format": "1", "rowcast.topic": "t"}
    marker = b"m" * 16
    file = io.BytesIO()
    file.write(b"Obj\1")
    fastavro.schemaless_writer(file, {"type": "map", "values": "string"}, metadata)
    file.write(marker + b"\2")
    fastavro.schemaless_writer(file, "bytes", value)
    return file.getvalue() + marker


def add_frames(seeds: Seeds, capture: bytes) -> None:
    """Each route with its first records, a container, and the capture with a tear in it."""
    schema = fastavro.parse_schema(json.loads((ROOT / "docs/frames.avsc").read_text()))
    stream = io.BytesIO(capture)
    routes: dict[int, list[bytes]] = defaultdict(list)
    schemas: dict[int, str] = {}
    while (start := stream.tell()) < len(capture):
        frame: Any = fastavro.schemaless_reader(stream, schema, None, return_record_name=True)
        if frame and frame[0] in ("rowcast.Route", "rowcast.Record"):
            number = frame[1].get("number", frame[1].get("route"))
            if frame[0] == "rowcast.Route":
                schemas[number] = frame[1]["value_schema"]
            elif schemas[number] and frame[1]["value"]:
                container = container_of(schemas[number], frame[1]["value"])
                seeds.add("frames", 3, container, kind=("container", len(container) // 500))
            # Its number becomes zero, as for a stream's first route.
            rest = capture[start + (2 if number < 64 else 3) : stream.tell()]
            routes[number].append(capture[start : start + 1] + b"\0" + rest)
    for number, frames in routes.items():
        seeds.add("frames", number % 2, b"\2\2\0" + b"".join(frames[:4]), kind=len(frames[0]) // 16)
    if len(capture) < LARGEST // 2:
        seeds.add("frames", 2, capture[:40] + capture + b"\n", kind=("file", len(capture) // 1000))


def run_case(seeds: Seeds, case: Case, source: Source, name: str) -> None:
    source.execute(case.setup)
    config = {**source.connector_config(name), "defaults": "debezium", **config_of(case)}
    config |= {"field.name.adjustment.mode": "avro", "schema.name.adjustment.mode": "avro"}
    with Relay(source.program, config) as relay:
        # Some cases need more than this config. What they sent before they stopped will do.
        relay.launch("--until-caught-up", "--output", "-").wait()
        for step in case.steps:
            source.execute(step)
        run = relay.launch("--until-caught-up", "--output", "-")
        run.wait()
        add_frames(seeds, run.stdout)


def logged_groups(server: BinlogServer) -> Iterator[list[bytes]]:
    """The events of each transaction, without their checksums."""
    for path in sorted(server.folder.glob("data/binlog.0*")):
        log = path.read_bytes()
        group: list[bytes] = []
        at = 4
        while at < len(log):
            size = int.from_bytes(log[at + 9 : at + 13], "little")
            if log[at + 4] in GROUP_STARTS:
                yield group
                group = []
            group.append(log[at : at + size - 4])
            at += size
        yield group


def add_json(seeds: Seeds, event: bytes) -> None:
    """From the rows of a table whose one column is JSON."""
    is_edit = event[4] == PARTIAL_UPDATE_ROWS
    row = event[HEADER_SIZE + 13 + is_edit :]
    end = 4 + int.from_bytes(row[:4], "little")
    seeds.add("json", None, row[4:end], row[end + 7 :] if is_edit else b"")


def add_log(seeds: Seeds, server: BinlogServer, is_mariadb: bool) -> None:
    groups = [group for group in logged_groups(server) if group]
    for number, group in enumerate(groups):
        choices = number % 24 * 2 + is_mariadb
        kind: list[object] = [is_mariadb]
        for event in group:
            body = event[HEADER_SIZE:]
            kind.append(event[4])
            if event[4] == TABLE_MAP:
                kind.append(body[12 + body[8] + body[10 + body[8]] :])
            elif event[4] == QUERY:
                text = body[14 + body[8] + int.from_bytes(body[11:13], "little") :]
                kind.append(text[:12])
                seeds.add("statement", number % 4, text, kind=re.sub(rb"[a-z_\d]", b"", text))
                if text.startswith(b"XA COMMIT"):
                    seeds.add("binlog", choices, *groups[number - 1], *group)
            elif event[4] in (WRITE_ROWS, PARTIAL_UPDATE_ROWS) and b"\4docs\0" in group[-3]:
                add_json(seeds, event)
        seeds.add("binlog", choices, *group, kind=tuple(kind))


def add_binlog_server(seeds: Seeds, name: str) -> None:
    with BINLOG_SERVERS[name]() as server:
        is_mariadb = server.database().is_mariadb
        for number, case in enumerate(mysql_cases.CASES[name]):
            with server.temporary_database() as database:
                run_case(seeds, case, database, f"seed{number}")
                for declared, default in database.query(
                    "SELECT column_type, column_default FROM information_schema.columns"
                    " WHERE table_schema = DATABASE()"
                ):
                    parts = (declared.encode(), str(default or "").strip("'").encode())
                    seeds.add("statement", 16 + is_mariadb, *parts)
        with server.temporary_database() as database:
            database.execute(_FRAMING + (_OF_MARIADB if is_mariadb else _OF_MYSQL))
            # The cases' tables are wide, and a fuzzer does better with one column.
            for declared, values in (pair for t in types.COMMON.values() for pair in t.items()):
                rows = ", ".join(f"({value})" for value in values)
                database.execute(
                    f"{types.LENIENT} CREATE TABLE one (c {declared});"
                    f" INSERT INTO one VALUES {rows}; DROP TABLE one"
                )
            if not is_mariadb:
                database.execute(json_script())
            gtids = database.value("SELECT @@gtid_" + ("binlog_pos" if is_mariadb else "executed"))
            seeds.add("statement", 32 + is_mariadb, gtids.encode())
        add_log(seeds, server, is_mariadb)


def json_script() -> str:
    edited = json.dumps({"a": 2.5, "a b": None, "list": [1, "x", [], {}], "pad": "p" * 200})
    documents = [*types.BINARY_JSON["json"], f"'{edited}'"]
    return (
        "CREATE TABLE docs (doc json); SET binlog_row_value_options = 'PARTIAL_JSON';"
        + "".join(f"TRUNCATE docs; INSERT INTO docs VALUES ({value});" for value in documents)
        + "".join(f"UPDATE docs SET doc = {edit};" for edit in _EDITS)
    )


def main(folder: Path) -> None:
    seeds = Seeds(folder.with_suffix(".unfinished"))
    add_configs(seeds)
    for name in ("mysql", "mariadb"):
        add_binlog_server(seeds, name)
    with Postgres() as server:
        for number, case in enumerate(postgres_cases.CASES):
            with server.temporary_database() as database:
                run_case(seeds, case, database, f"seed{number}")

    properties = words_in("shared/core/*option*.[ch]", "shared/core/transform*.c")
    seeds.add_words("options", properties)
    seeds.add_words("config", properties | words_in("shared/runtime/*config.c"))
    seeds.add_words("statement", words_in("mysql_sidecar/statement.c", "mysql_sidecar/decl*.c"))
    seeds.add_words("frames", words_in("shared/runtime/avro_reader.c", "shared/core/temporal_*.c"))
    seeds.add_words("json", {"$.", "$[", "last", '$."'})
    seeds.add_words("binlog", {"BEGIN", "COMMIT", "ROLLBACK", "SAVEPOINT", "TRUNCATE", "XA "})
    seeds.folder.rename(folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
