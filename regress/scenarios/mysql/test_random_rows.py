"""Random rows of random tables, decoded by others' libraries, equal what SELECT returns."""

import json
from random import Random

import pytest

from scenarios.events import rows
from scenarios.frames import decode_records
from scenarios.mysql.binlog import shown_by_mysqlbinlog
from scenarios.mysql.outputs import peek_at_frames
from scenarios.mysql.random_columns import common_kinds, mariadb_kinds, quoted, vector_kind
from scenarios.mysql.random_json import document, paths
from scenarios.mysql.servers import only_on
from scenarios.replay import assert_snapshot_equals_stream
from scenarios.runs import catch_up


class RandomTable:
    def __init__(self, cursor, name, kinds, chance):
        self.cursor, self.name, self.chance = cursor, name, chance
        self.kinds = {f"c{number}": kind for number, kind in enumerate(kinds)}
        # The images before and after each change.
        self.history = []
        columns = ", ".join(f"{column} {kind.declaration}" for column, kind in self.kinds.items())
        cursor.execute(f"CREATE TABLE {name} ({columns}, id INT PRIMARY KEY)")

    def change(self, key):
        before = self._select(key)
        values = ", ".join(
            f"{column} = {'NULL' if self.chance.random() < 0.15 else kind.make_literal()}"
            for column, kind in self.kinds.items()
        )
        if before is None:
            statement = f"INSERT INTO {self.name} SET id = {key}, {values}"
        elif self.chance.random() < 0.3:
            statement = f"DELETE FROM {self.name} WHERE id = {key}"
        else:
            statement = f"UPDATE {self.name} SET {values} WHERE id = {key}"
        if self.cursor.execute(statement):
            self.history += [before, self._select(key)]

    def images_in(self, records):
        values = [record.value for record in records if record.topic.endswith(f".{self.name}")]
        images = [value[side] for value in values for side in ("before", "after")]
        return [image and self._comparable(image, "from_record") for image in images]

    def _select(self, key):
        shown = ", ".join(kind.select.format(column) for column, kind in self.kinds.items())
        self.cursor.execute(f"SELECT {shown} FROM {self.name} WHERE id = {key}")
        row = self.cursor.fetchone()
        return row and self._comparable(dict(zip(self.kinds, row, strict=True)), "from_select")

    def _comparable(self, row, converter):
        return {
            f"{column} {kind.declaration[:50]}": (
                None if row[column] is None else getattr(kind, converter)(row[column])
            )
            for column, kind in self.kinds.items()
        }


@only_on("mysql", "mysql9", "mariadb")
@pytest.mark.usefixtures("either_library")
@pytest.mark.parametrize("table_count", [12, pytest.param(150, marks=pytest.mark.long)])
def test_avro_and_json_equal_select(source, sidecar, table_count):
    sidecar.config |= {"bigint.unsigned.handling.mode": "precise", "tombstones.on.delete": False}
    chance = Random(table_count)
    has_vectors = source.value("SELECT VERSION()").startswith("9.")
    tables = []
    with source.connect() as connection, connection.cursor() as cursor:
        for number in range(table_count):
            kinds = common_kinds(chance)
            kinds += mariadb_kinds(chance) if source.is_mariadb else []
            kinds += [vector_kind(chance)] if has_vectors else []
            # The log has two ways to list character sets, and picks the shorter.
            width = chance.randint(1, 12) if number % 2 else len(kinds)
            tables.append(RandomTable(cursor, f"t{number}", chance.sample(kinds, width), chance))
            for _ in range(15):
                tables[-1].change(chance.randrange(4))

    frames = peek_at_frames(sidecar)
    for records in (decode_records(frames), catch_up(sidecar)):
        for table in tables:
            for delivered, selected in zip(table.images_in(records), table.history, strict=True):
                assert delivered == selected

    assert_snapshot_equals_stream(sidecar, frames)


def random_edit(chance, column, value):
    expression = column
    for _ in range(chance.randint(1, 3)):
        path = quoted(chance.choice([*paths(value), "$.a"]))
        function = chance.choice(["JSON_SET", "JSON_REPLACE", "JSON_REMOVE"])
        new = quoted(json.dumps(document(chance, chance.choice([0, 0, 2]))))
        arguments = path if function == "JSON_REMOVE" else f"{path}, CAST({new} AS JSON)"
        expression = f"{function}({expression}, {arguments})"
    return f"{column} = {expression}"


@only_on("mysql", "mysql9")
def test_partial_json_updates_equal_select(source, sidecar):
    chance = Random(1)
    # More than eight, so that the marks of partial values take a second byte.
    columns = [f"j{number}" for number in range(10)]
    start = source.log_end()
    history = []
    with source.connect() as connection, connection.cursor() as cursor:

        def write(statement):
            if cursor.execute(statement):
                cursor.execute(f"SELECT {', '.join(columns)} FROM docs ORDER BY id DESC LIMIT 1")
                history.append([text and json.loads(text) for text in cursor.fetchone()])

        definitions = ", ".join(f"{column} JSON, n{column} INT" for column in columns)
        cursor.execute(f"CREATE TABLE docs (id INT PRIMARY KEY, {definitions})")
        cursor.execute("SET binlog_row_value_options = 'PARTIAL_JSON'")
        for key in range(20):
            filled = ", ".join(
                f"{column} = {quoted(json.dumps({'a': document(chance), 'pad': 'p' * 400}))}"
                for column in chance.sample(columns, 8)
            )
            write(f"INSERT INTO docs SET id = {key}, {filled}")
            for _ in range(20):
                chosen = chance.sample(list(zip(columns, history[-1], strict=True)), 3)
                edits = ", ".join(random_edit(chance, *column) for column in chosen)
                write(f"UPDATE docs SET {edits} WHERE id = {key}")

    assert "JSON_REMOVE(" in shown_by_mysqlbinlog(source, start)
    for row, selected in zip(rows(catch_up(sidecar)), history, strict=True):
        assert [row[column] and json.loads(row[column]) for column in columns] == selected
