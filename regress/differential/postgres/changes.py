"""Kinds of change, keys and replica identities."""

from dataclasses import replace

from differential.case import Case
from differential.postgres.combining import combined

ROWS = Case(
    "rows",
    "CREATE TABLE boats (id int PRIMARY KEY, name text NOT NULL, crew int)",
    """
    INSERT INTO boats VALUES (1, 'Tern', 4);
    INSERT INTO boats SELECT g, 'boat ' || g, NULL FROM generate_series(2, 9) g;
    UPDATE boats SET crew = 5 WHERE id < 4;
    UPDATE boats SET crew = crew WHERE id = 1;
    DELETE FROM boats WHERE id IN (2, 7);
    """,
)

KEY_CHANGES = Case(
    "key_changes",
    """
    CREATE TABLE boats (id int PRIMARY KEY, name text NOT NULL);
    CREATE TABLE flags (code text PRIMARY KEY, n int);
    ALTER TABLE flags REPLICA IDENTITY FULL;
    """,
    r"""
    INSERT INTO boats VALUES (1, 'Tern'), (2, 'Auk');
    UPDATE boats SET id = id + 10;
    UPDATE boats SET id = 1, name = 'Skua' WHERE id = 11;
    INSERT INTO flags VALUES ('plain', 1);
    UPDATE flags SET code = E'a "quote", a \\ and a\nnewline é';
    UPDATE flags SET n = 2;
    """,
)

TRUNCATES = Case(
    "truncates",
    """
    CREATE TABLE docks (id serial PRIMARY KEY);
    CREATE TABLE berths (id int PRIMARY KEY, dock int REFERENCES docks);
    """,
    """
    INSERT INTO docks DEFAULT VALUES; INSERT INTO berths VALUES (1, 1);
    TRUNCATE berths;
    INSERT INTO berths VALUES (2, 1);
    BEGIN; TRUNCATE docks RESTART IDENTITY CASCADE; INSERT INTO docks DEFAULT VALUES; COMMIT;
    """,
    {"skipped.operations": "none"},
    partitions=1,
)

TOAST = Case(
    "toast",
    """
    CREATE TABLE scrolls (id int PRIMARY KEY, rev int, body text NOT NULL, label varchar,
                          doc json, tree jsonb, page xml, scan bytea);
    ALTER TABLE scrolls ALTER body SET STORAGE EXTERNAL, ALTER label SET STORAGE EXTERNAL,
        ALTER doc SET STORAGE EXTERNAL, ALTER tree SET STORAGE EXTERNAL,
        ALTER page SET STORAGE EXTERNAL, ALTER scan SET STORAGE EXTERNAL;
    CREATE TABLE packed (id int PRIMARY KEY, rev int, inline text, moved text);
    """,
    """
    INSERT INTO scrolls SELECT 1, 1, t, t, to_json(t), to_jsonb(t), xmlelement(name p, t), t::bytea
        FROM repeat('ink', 800) t;
    UPDATE scrolls SET rev = 2;
    UPDATE scrolls SET rev = 3, body = repeat('pen', 800), scan = NULL;
    UPDATE scrolls SET id = 2;
    DELETE FROM scrolls;
    INSERT INTO packed VALUES (1, 1, repeat('a', 5000), repeat('ab', 100000));
    UPDATE packed SET rev = 2;
    """,
)


def identity(name: str, clause: str) -> Case:
    return Case(
        f"identity_{name}",
        f"""
        CREATE TABLE crates (id int PRIMARY KEY, code text NOT NULL, kg int NOT NULL, note text);
        CREATE UNIQUE INDEX wide ON crates (code, id);
        ALTER TABLE crates REPLICA IDENTITY {clause};
        """,
        """
        INSERT INTO crates VALUES (1, 'a', 10, 'first'), (2, 'b', 20, NULL);
        UPDATE crates SET kg = 11 WHERE id = 1;
        UPDATE crates SET code = 'c' WHERE id = 1;
        UPDATE crates SET id = 3 WHERE id = 2;
        DELETE FROM crates;
        """,
    )


_TRANSACTIONS = Case(
    "transactions",
    """
    CREATE TABLE debits (id int PRIMARY KEY);
    CREATE TABLE credits (id int PRIMARY KEY);
    """,
    r"""
    BEGIN; INSERT INTO debits VALUES (1); INSERT INTO credits VALUES (1); COMMIT;
    BEGIN; INSERT INTO debits VALUES (2); ROLLBACK;
    BEGIN;
    SAVEPOINT undone; INSERT INTO debits VALUES (3); ROLLBACK TO undone;
    SAVEPOINT kept; INSERT INTO debits VALUES (4); RELEASE kept;
    INSERT INTO debits VALUES (5);
    COMMIT;
    SELECT txid_current();
    \copy credits FROM PROGRAM 'seq 6 8'
    """,
)

_COMPOSITE_KEYS = Case(
    "composite_keys",
    """
    CREATE TABLE legs (note text, leg smallint, voyage text, PRIMARY KEY (voyage, leg));
    CREATE TABLE mixed (u uuid, d date, t timestamptz, n numeric(6,2), b bytea, f bool, v int,
                        PRIMARY KEY (u, d, t, n, b, f));
    """,
    r"""
    INSERT INTO legs VALUES ('out', 1, 'north'), ('back', 2, 'north'), ('out', 1, 'south');
    UPDATE legs SET note = 'late' WHERE leg = 2;
    UPDATE legs SET leg = 3 WHERE voyage = 'south';
    DELETE FROM legs WHERE leg = 1;
    INSERT INTO mixed VALUES ('7b1c0e52-3f0a-4d6b-9c11-5a2e8f40d9aa', '2031-04-09',
                              '2031-04-09 05:17+02', 12.5, '\x00ff', true, 1);
    UPDATE mixed SET f = false;
    DELETE FROM mixed;
    """,
)

_UNIQUE_INDEX_KEYS = Case(
    "unique_index_keys",
    """
    CREATE TABLE indexed (code text NOT NULL, n int);
    CREATE UNIQUE INDEX indexed_code ON indexed (code);
    ALTER TABLE indexed REPLICA IDENTITY USING INDEX indexed_code;
    CREATE TABLE nullable (n int, code text UNIQUE);
    ALTER TABLE nullable REPLICA IDENTITY FULL;
    CREATE TABLE two (a int NOT NULL, b int NOT NULL);
    CREATE UNIQUE INDEX two_z ON two (a);
    CREATE UNIQUE INDEX two_y ON two (b);
    ALTER TABLE two REPLICA IDENTITY FULL;
    CREATE TABLE computed (code text NOT NULL);
    CREATE UNIQUE INDEX ON computed (lower(code));
    CREATE TABLE partial (n int NOT NULL);
    CREATE UNIQUE INDEX ON partial (n) WHERE n > 0;
    ALTER TABLE partial REPLICA IDENTITY FULL;
    """,
    """
    INSERT INTO indexed VALUES ('a', 1);
    UPDATE indexed SET n = 2; UPDATE indexed SET code = 'b'; DELETE FROM indexed;
    INSERT INTO nullable VALUES (1, 'a'), (2, NULL);
    UPDATE nullable SET n = n + 10; DELETE FROM nullable;
    INSERT INTO two VALUES (1, 2);
    INSERT INTO computed VALUES ('A');
    INSERT INTO partial VALUES (1);
    """,
    partitions=1,
)

_KEYLESS = Case(
    "keyless",
    """
    CREATE TABLE notes (n int NOT NULL, body text);
    ALTER TABLE notes REPLICA IDENTITY FULL;
    CREATE TABLE appended (n int);
    """,
    """
    INSERT INTO notes VALUES (1, 'a'), (1, 'a'), (2, NULL);
    UPDATE notes SET n = 3 WHERE n = 2;
    DELETE FROM notes WHERE n = 1;
    INSERT INTO appended VALUES (1), (NULL);
    """,
    partitions=1,
)

_TOAST_FULL = replace(
    TOAST, name="toast_full", setup=TOAST.setup + "ALTER TABLE scrolls REPLICA IDENTITY FULL"
)
_IDENTITIES = {"default": "DEFAULT", "full": "FULL", "index": "USING INDEX wide"}

CASES = [
    combined("rows", [ROWS, KEY_CHANGES, _TRANSACTIONS, _COMPOSITE_KEYS, TOAST, _TOAST_FULL]),
    combined("identities", [identity(*pair) for pair in _IDENTITIES.items()]),
    combined("other_keys", [_UNIQUE_INDEX_KEYS, _KEYLESS, TRUNCATES]),
    combined(
        "skipped",
        [
            # One transaction, because Debezium's `sequence` passes over those that are skipped.
            replace(ROWS, changes=f"BEGIN; {ROWS.changes} COMMIT"),
            # The server refuses updates and deletes here while Debezium's publication exists, and
            # Rowcast refuses the table unless they are skipped.
            replace(
                identity("nothing", "NOTHING"),
                changes="INSERT INTO crates VALUES (1, 'a', 10, 'first')",
            ),
        ],
        {"skipped.operations": "u,d"},
    ),
    TRUNCATES,
    combined(
        "no_tombstones_other_placeholder",
        [KEY_CHANGES, TOAST],
        {
            "tombstones.on.delete": False,
            "unavailable.value.placeholder": "(same)",
            "binary.handling.mode": "hex",
        },
    ),
]
