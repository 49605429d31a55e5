"""The rows of the table in docs/schema-changes.md, for tests on every database."""

from dataclasses import dataclass, field
from typing import Any

CREATE = "CREATE TABLE $t (id int PRIMARY KEY, name varchar(20), crew int NOT NULL);"
FIRST_ROW = {"id": 1, "name": "Tern", "crew": 4}


def insert(table: str, row: dict[str, Any]) -> str:
    return f"INSERT INTO {table} ({', '.join(row)}) VALUES ({str(list(row.values()))[1:-1]});"


@dataclass(frozen=True)
class SchemaChange:
    """Comes between two inserts. `$t` stands for its table, which has its name."""

    name: str
    mysql: str
    second_row: dict[str, Any]
    postgres: str = ""  # where it differs
    # What PostgreSQL's rewrite makes of the first row.
    rewritten: dict[str, Any] | None = None
    key: tuple[str, ...] = ("id",)
    # A phrase of each stop, under the registry's default of BACKWARD.
    stops: list[str] = field(default_factory=list)
    new_name: str = "$t"

    @property
    def tables(self) -> tuple[str, str]:
        return self.name, self.new_name.replace("$t", self.name)

    def create(self) -> str:
        return CREATE.replace("$t", self.name)

    def insert_first(self) -> str:
        return insert(self.name, FIRST_ROW)

    def alter_and_insert(self, *, on_postgres: bool) -> str:
        ddl = self.postgres if on_postgres and self.postgres else self.mysql
        return f"{ddl.replace('$t', self.name)}; {insert(self.tables[1], self.second_row)}"


ROW = {"id": 2, "name": "Auk", "crew": 5}
NEW_KEY_ID = "key.converter.allow.new.id.topics"

SCHEMA_CHANGES = [
    SchemaChange("add_nullable", "ALTER TABLE $t ADD port varchar(20)", {**ROW, "port": "Oban"}),
    SchemaChange(
        "add_with_default", "ALTER TABLE $t ADD masts int NOT NULL DEFAULT 2", {**ROW, "masts": 3}
    ),
    SchemaChange(
        "add_without_default",
        "ALTER TABLE $t ADD masts int NOT NULL",
        {**ROW, "masts": 3},
        "ALTER TABLE $t ADD masts int NOT NULL DEFAULT 0; ALTER TABLE $t ALTER masts DROP DEFAULT",
        stops=["the column masts is new and has no default"],
    ),
    SchemaChange("drop_nullable", "ALTER TABLE $t DROP name", {"id": 2, "crew": 5}),
    SchemaChange("drop_required", "ALTER TABLE $t DROP crew", {"id": 2, "name": "Auk"}),
    SchemaChange(
        "rename_nullable",
        "ALTER TABLE $t RENAME COLUMN name TO title",
        {"id": 2, "title": "Auk", "crew": 5},
    ),
    SchemaChange(
        "rename_required",
        "ALTER TABLE $t RENAME COLUMN crew TO hands",
        {"id": 2, "name": "Auk", "hands": 5},
        stops=["the column hands is new and has no default"],
    ),
    SchemaChange(
        "widen",
        "ALTER TABLE $t MODIFY crew bigint NOT NULL",
        {**ROW, "crew": 2**40},
        "ALTER TABLE $t ALTER crew TYPE bigint",
        rewritten=FIRST_ROW,
    ),
    SchemaChange(
        "retype",
        "ALTER TABLE $t MODIFY crew varchar(9) NOT NULL",
        {**ROW, "crew": "five"},
        "ALTER TABLE $t ALTER crew TYPE varchar(9)",
        rewritten={**FIRST_ROW, "crew": "4"},
        stops=["the column crew changed from int to string"],
    ),
    SchemaChange("key_default", "ALTER TABLE $t ALTER id SET DEFAULT 7", ROW),
    SchemaChange(
        "key_widen",
        "ALTER TABLE $t MODIFY id bigint",
        {**ROW, "id": 2**40},
        "ALTER TABLE $t ALTER id TYPE bigint",
        rewritten=FIRST_ROW,
        stops=[NEW_KEY_ID],
    ),
    SchemaChange(
        "key_columns",
        "ALTER TABLE $t DROP PRIMARY KEY, ADD PRIMARY KEY (id, crew)",
        {**ROW, "id": 1},
        "ALTER TABLE $t DROP CONSTRAINT $t_pkey, ADD PRIMARY KEY (id, crew)",
        key=("id", "crew"),
        stops=[NEW_KEY_ID, "the column crew is new and has no default"],
    ),
    SchemaChange("rename_table", "ALTER TABLE $t RENAME TO $t_new", ROW, new_name="$t_new"),
    SchemaChange(
        "drop_table",
        "DROP TABLE $t; CREATE TABLE $t (id int PRIMARY KEY, crew int NOT NULL, depth int)",
        {"id": 2, "crew": 5, "depth": 9},
    ),
]
