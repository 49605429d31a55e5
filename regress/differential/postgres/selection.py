"""Include and exclude lists, and partitioned tables."""

from differential.case import Case

_TABLES = ("public.boats", "public.boats_old", 'public."Docks"', "stock.boats", "stock.ropes")


def selecting(name: str, config: dict[str, str]) -> Case:
    columns = "(id int PRIMARY KEY, name text, secret text NOT NULL)"
    return Case(
        name,
        "CREATE SCHEMA stock;" + "".join(f"CREATE TABLE {table} {columns};" for table in _TABLES),
        "".join(f"INSERT INTO {table} VALUES (1, 'a', 'b');" for table in _TABLES)
        + "UPDATE public.boats SET secret = 'c'; DELETE FROM stock.boats;",
        config,
    )


PARTITIONS = Case(
    "partitions",
    """
    CREATE TABLE trips (id int, year int, note text, PRIMARY KEY (id, year))
        PARTITION BY RANGE (year);
    CREATE TABLE trips_old PARTITION OF trips FOR VALUES FROM (MINVALUE) TO (2030);
    CREATE TABLE trips_new (note text, gone int, year int NOT NULL, id int NOT NULL);
    ALTER TABLE trips_new DROP gone;
    ALTER TABLE trips ATTACH PARTITION trips_new FOR VALUES FROM (2030) TO (2040);
    """,
    [
        """
        INSERT INTO trips VALUES (1, 2029, 'a'), (2, 2031, 'b');
        UPDATE trips SET note = 'c';
        UPDATE trips SET year = 2032 WHERE id = 1;
        DELETE FROM trips WHERE id = 2;
        """,
        """
        CREATE TABLE trips_far PARTITION OF trips DEFAULT;
        INSERT INTO trips VALUES (3, 2050, 'd');
        """,
    ],
)

CASES = [
    selecting("table_include", {"table.include.list": r"public\.boats, PUBLIC.docks,.*\.ro.es"}),
    selecting("table_exclude", {"table.exclude.list": r".*\.boats"}),
    selecting("schema_include", {"schema.include.list": "sto.k"}),
    selecting(
        "schema_exclude", {"schema.exclude.list": "stock", "table.exclude.list": "public.*_old"}
    ),
    selecting("column_include", {"column.include.list": r".*\.name,stock\..*\.id"}),
    selecting("column_exclude", {"column.exclude.list": r".*\.SECRET,stock.boats.id"}),
    PARTITIONS,
]
