"""Column defaults, which reach the schemas and stand in for NULL."""

from differential.case import Case
from differential.postgres.combining import combined
from differential.postgres.types import USER_TYPES


def defaulting(name: str, *columns: str) -> Case:
    """A nullable and a required column for each `TYPE DEFAULT EXPRESSION`. Needs USER_TYPES."""
    nullable = [f"c{number} {column}" for number, column in enumerate(columns)]
    required = [f"{column} NOT NULL" for column in nullable]
    return Case(
        f"defaults_{name}",
        f"""
        CREATE TABLE nullable (id int PRIMARY KEY, {", ".join(nullable)});
        CREATE TABLE required (id int PRIMARY KEY, {", ".join(required)});
        """,
        f"""
        INSERT INTO nullable VALUES (1);
        INSERT INTO nullable VALUES (2{", NULL" * len(columns)});
        INSERT INTO required VALUES (1);
        DELETE FROM required;
        """,
        partitions=1,
    )


LITERALS = defaulting(
    "literals",
    "bool DEFAULT true",
    "smallint DEFAULT 7",
    "int DEFAULT -7",
    "bigint DEFAULT 9007199254740993",
    "real DEFAULT 0.1",
    "float8 DEFAULT -2.5e-7",
    "numeric(8,2) DEFAULT 12.5",
    "numeric(8,2) DEFAULT 0",
    "numeric DEFAULT 1.25",
    "money DEFAULT 3.5",
    "text DEFAULT 'plain'",
    "text DEFAULT ''",
    "varchar(9) DEFAULT 'größe'",
    "char(4) DEFAULT 'ab'",
    r"bytea DEFAULT '\x00ff'",
    "uuid DEFAULT '7b1c0e52-3f0a-4d6b-9c11-5a2e8f40d9aa'",
    """json DEFAULT '{"a": 1}'""",
    "jsonb DEFAULT '[]'",
    "xml DEFAULT '<a/>'",
    "mood DEFAULT 'rough'",
    "depth DEFAULT 13",
    "depth",
    "date DEFAULT '2031-04-09'",
    "time DEFAULT '05:17:00.25'",
    "time(3) DEFAULT '05:17:00.25'",
    "timetz DEFAULT '05:17+02'",
    "timestamp DEFAULT '2031-04-09 05:17:00.25'",
    "timestamp(0) DEFAULT '2031-04-09 05:17'",
    "timestamptz DEFAULT '2031-04-09 05:17:00.25+02'",
    "interval DEFAULT '1 day 02:00'",
)

FUNCTIONS = defaulting(
    "functions",
    "bool DEFAULT pg_is_in_recovery()",
    "int DEFAULT pg_backend_pid()",
    "bigint DEFAULT txid_current()",
    "float8 DEFAULT pi()",
    "numeric(8,2) DEFAULT random()",
    "text DEFAULT version()",
    "uuid DEFAULT gen_random_uuid()",
    "jsonb DEFAULT jsonb_build_object()",
    "date DEFAULT now()",
    "date DEFAULT CURRENT_DATE",
    "time DEFAULT LOCALTIME",
    "timestamp DEFAULT now()",
    "timestamp(3) DEFAULT CURRENT_TIMESTAMP",
    "timestamptz DEFAULT now()",
    "timestamptz(3) DEFAULT CURRENT_TIMESTAMP",
    "interval DEFAULT make_interval()",
)

_OTHERS = [
    defaulting(
        "expressions",
        "int DEFAULT 1 + 2",
        "int DEFAULT abs(-3)",
        "text DEFAULT 'it''s'",
        "text DEFAULT 'a' || 'b'",
        "text DEFAULT upper('a')",
        "text DEFAULT 'f(x)'",
        "text DEFAULT CURRENT_USER",
        "timestamp DEFAULT (now() AT TIME ZONE 'utc')",
        "timestamptz DEFAULT now() + '1 day'",
    ),
    Case(
        "defaults_sequences",
        """
        CREATE TABLE tickets (id serial PRIMARY KEY, small smallserial, big bigserial,
                              counted int GENERATED ALWAYS AS IDENTITY,
                              unset varchar(5) DEFAULT NULL);
        """,
        "INSERT INTO tickets DEFAULT VALUES; UPDATE tickets SET id = 0; DELETE FROM tickets",
    ),
]

# LITERALS and FUNCTIONS run under each mode.
CASES = [combined("defaults", _OTHERS, setup=USER_TYPES)]
