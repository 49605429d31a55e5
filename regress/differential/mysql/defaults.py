"""Column defaults of each type, which reach the schema."""

from collections.abc import Sequence
from dataclasses import replace

from differential.case import Case
from differential.mysql.types import LENIENT, ROWS_ONLY

# Spelled as the catalog spells them, since the schema-change topic repeats the DDL's text.
# None holds a quote, which Debezium leaves doubled.
LITERALS = (
    "tinyint DEFAULT -5",
    "tinyint(1) DEFAULT 1",
    "tinyint unsigned DEFAULT 200",
    "smallint DEFAULT -300",
    "smallint unsigned DEFAULT 65535",
    "mediumint DEFAULT '7'",
    "int DEFAULT -2147483648",
    "int unsigned DEFAULT 4294967295",
    "bigint DEFAULT 9007199254740992",
    "bigint unsigned DEFAULT 12",
    "float DEFAULT 0.5",
    "float(7,2) DEFAULT 1.25",
    "double DEFAULT -1.5",
    "decimal(8,2) DEFAULT 12.50",
    "decimal DEFAULT -3",
    "bit(1) DEFAULT b'1'",
    "bit(12) DEFAULT b'101000000011'",
    "char(5) DEFAULT 'ab'",
    "varchar(20) DEFAULT 'a b é'",
    "varchar(20) DEFAULT ''",
    "varchar(20) DEFAULT 'NULL'",
    "varchar(20) CHARACTER SET latin1 DEFAULT 'é'",
    "varbinary(8) DEFAULT 'ab'",
    "enum('a','b') DEFAULT 'b'",
    "set('a','b') DEFAULT 'a,b'",
    "year DEFAULT 2031",
    "date DEFAULT '2031-03-04'",
    "time DEFAULT '03:04:05'",
    "time(6) DEFAULT '03:04:05.120000'",
    "datetime DEFAULT '2031-03-04 05:06:07'",
    "datetime(3) DEFAULT '2031-03-04 05:06:07.120'",
    "datetime(6) DEFAULT '2031-03-04 05:06:07.123456'",
    "timestamp DEFAULT '2031-03-04 05:06:07'",
    "timestamp(3) DEFAULT '2031-03-04 05:06:07.123'",
)

STAND_INS = (
    "date DEFAULT '0000-00-00'",
    "datetime DEFAULT '0000-00-00 00:00:00'",
    "timestamp DEFAULT '0000-00-00 00:00:00'",
    "datetime DEFAULT CURRENT_TIMESTAMP",
    "datetime(6) DEFAULT NOW(6) ON UPDATE NOW(6)",
    "timestamp DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP",
    "timestamp(3) DEFAULT CURRENT_TIMESTAMP(3)",
    "int DEFAULT (1 + 2)",
    "varchar(40) DEFAULT (concat('a', 'b'))",
)


def create_table(table: str, definitions: Sequence[str], attribute: str) -> str:
    columns = (
        f"c{number} " + definition.replace(" DEFAULT", f" {attribute} DEFAULT", 1)
        for number, definition in enumerate(definitions)
    )
    return f"CREATE TABLE {table} (id int PRIMARY KEY, {', '.join(columns)});"


def _defaulting(definitions: Sequence[str]) -> Case:
    def create(age: str) -> str:
        nullable = create_table(f"{age}_nullable", definitions, "NULL")
        return LENIENT + nullable + create_table(f"{age}_required", definitions, "NOT NULL")

    def fill(age: str) -> str:
        return f"""
            INSERT INTO {age}_nullable (id) VALUES (1);
            INSERT INTO {age}_nullable VALUES (2{", NULL" * len(definitions)});
            INSERT INTO {age}_required (id) VALUES (1);
        """

    changes = create("new") + fill("old") + fill("new")
    return Case("defaults", create("old"), changes, ROWS_ONLY, partitions=1)


def with_defaults(case: Case) -> Case:
    """The case, and also the tables of DEFAULTS under the case's options."""
    setup, steps = case.setup + DEFAULTS.setup, [*case.steps, *DEFAULTS.steps]
    return replace(case, setup=setup, changes="".join(steps))


DEFAULTS = _defaulting([*LITERALS, *STAND_INS])
