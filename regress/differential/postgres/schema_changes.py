"""DDL in mid-stream."""

from differential.case import Case

_BOATS = "CREATE TABLE boats (id int PRIMARY KEY, name text, crew int)"

CASES = [
    Case(
        "ddl_columns",
        _BOATS,
        [
            "INSERT INTO boats VALUES (1, 'Tern', 4)",
            """
            ALTER TABLE boats ADD port text, ADD masts int NOT NULL DEFAULT 2;
            INSERT INTO boats VALUES (2, 'Auk', 5, 'Leith', 3);
            UPDATE boats SET crew = 6 WHERE id = 1;
            """,
            "ALTER TABLE boats DROP crew; INSERT INTO boats VALUES (3, 'Skua', 'Oban')",
            "ALTER TABLE boats RENAME name TO title; UPDATE boats SET title = 'Gull' WHERE id = 3",
            """
            ALTER TABLE boats ALTER port TYPE varchar, ALTER masts DROP NOT NULL,
                ALTER masts SET DEFAULT 1;
            INSERT INTO boats VALUES (4, 'Shag', 'Wick', NULL);
            """,
        ],
    ),
    Case(
        "ddl_tables",
        _BOATS,
        [
            """
            BEGIN;
            CREATE TABLE docks (id int PRIMARY KEY); INSERT INTO docks VALUES (1);
            COMMIT;
            INSERT INTO boats VALUES (1, 'Tern', 4);
            """,
            "ALTER TABLE boats RENAME TO ships; INSERT INTO ships VALUES (2, 'Auk', 5)",
            """
            CREATE SCHEMA fleet; ALTER TABLE ships SET SCHEMA fleet;
            INSERT INTO fleet.ships VALUES (3, 'Skua', 6);
            """,
            """
            DROP TABLE docks; CREATE TABLE docks (id int PRIMARY KEY, depth real);
            INSERT INTO docks VALUES (2, 7.5);
            """,
        ],
    ),
    Case(
        "ddl_identity",
        _BOATS,
        [
            "INSERT INTO boats VALUES (1, 'Tern', 4); UPDATE boats SET crew = 5",
            "ALTER TABLE boats REPLICA IDENTITY FULL; UPDATE boats SET crew = 6",
            "ALTER TABLE boats REPLICA IDENTITY DEFAULT; DELETE FROM boats",
        ],
    ),
    # A registry refuses these changes as incompatible, whoever makes them.
    Case(
        "ddl_incompatible",
        _BOATS,
        [
            "INSERT INTO boats VALUES (1, 'Tern', 4); DELETE FROM boats",
            """
            ALTER TABLE boats ALTER crew TYPE numeric(4,1), ALTER name SET NOT NULL;
            INSERT INTO boats VALUES (2, 'Auk', 4.5);
            """,
            """
            ALTER TABLE boats DROP CONSTRAINT boats_pkey, ADD PRIMARY KEY (name, id);
            UPDATE boats SET crew = 5;
            """,
        ],
        avro=False,
    ),
]
