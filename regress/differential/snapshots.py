"""The cases in which rows exist before the capture starts."""

from dataclasses import replace

from differential.case import Case

SNAPSHOT = Case(
    "snapshot",
    """
    CREATE TABLE boats (
        id int PRIMARY KEY, name varchar(9) DEFAULT 'x', price decimal(8,2), built date,
        draught double precision, seen timestamp(3) NULL, watch time(6));
    INSERT INTO boats VALUES
        (1, 'Åland', -3.14, '2020-01-06', 0.1, '2020-01-06 06:18:21.123', '06:18:21.000001'),
        (2, '', 0, '1969-12-31', -1e300, NULL, '00:00:00'), (3, NULL, NULL, NULL, NULL, NULL, NULL);
    CREATE TABLE crews (id int PRIMARY KEY); INSERT INTO crews VALUES (1);
    CREATE TABLE docks (id int PRIMARY KEY);
    CREATE TABLE logs (line text); INSERT INTO logs VALUES ('a'), ('b');
    """,
    "UPDATE boats SET name = 'y' WHERE id = 1",
    {"snapshot.mode": "initial"},
    partitions=1,
)

# Debezium shows the display widths that MariaDB implies.
ON_MARIADB = replace(SNAPSHOT, config={**SNAPSHOT.config, "include.schema.changes": False})
ONLY_CAPTURED_DDL = replace(
    SNAPSHOT,
    name="snapshot_of_one",
    config={
        **SNAPSHOT.config,
        "table.include.list": ".*boats",
        "schema.history.internal.store.only.captured.tables.ddl": True,
    },
)
NO_DATA = replace(SNAPSHOT, name="no_data", config={"snapshot.mode": "no_data"})
