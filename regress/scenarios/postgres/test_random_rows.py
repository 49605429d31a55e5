"""Random rows of random tables, with random DDL between them, equal what SELECT returns."""

import contextlib
from random import Random

import pytest

from scenarios.postgres.column_kinds import install_kinds
from scenarios.postgres.random_table import RandomTable, assert_avro_and_json_equal_select


def add_column(table, _):
    type_name = table.chance.choice(list(table.kinds))
    table.add_column(type_name, default=table.chance.random() < 0.5)


def drop_column(table, column):
    if len(table.types) > 1:
        table.alter(f"DROP {column}")
        del table.types[column]


def rename_column(table, column):
    name = table.new_name()
    table.alter(f"RENAME {column} TO {name}")
    table.types = {name if old == column else old: kind for old, kind in table.types.items()}
    if column in table.required:
        table.required.add(name)


def change_type(table, column):
    type_name = table.types[column] = table.chance.choice(list(table.kinds))
    table.alter(f"ALTER {column} DROP DEFAULT")
    table.alter(f"ALTER {column} TYPE {type_name} USING {table.literal(column)}")


def set_default(table, column):
    table.alter(f"ALTER {column} SET DEFAULT {table.literal(column)}")


def toggle_not_null(table, column):
    if column in table.required:
        table.alter(f"ALTER {column} DROP NOT NULL")
    else:
        change_type(table, column)  # This replaces any NULLs.
        table.alter(f"ALTER {column} SET NOT NULL")
    table.required ^= {column}


def toggle_identity(table, _):
    table.logs_old_rows = not table.logs_old_rows
    table.alter(f"REPLICA IDENTITY {'FULL' if table.logs_old_rows else 'DEFAULT'}")


def rename_table(table, _):
    table.alter(f"RENAME TO {table.name}x")
    table.name += "x"


def add_label(table, _):
    table.run(f"ALTER TYPE mood ADD VALUE '{table.name}{table.new_name()}' BEFORE 'a,b'")


DDL = [
    *[add_column, set_default, toggle_not_null] * 3,
    *[drop_column, rename_column, change_type, toggle_identity, rename_table, add_label],
]


def take_step(table):
    chance = table.chance
    roll = chance.random()
    if roll < 0.35:
        chance.choice(DDL)(table, chance.choice(list(table.types)))
    elif roll < 0.45:
        table.delete(chance.randrange(4))
    else:
        table.write(chance.randrange(4), nulls=0.15)


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(seed, marks=pytest.mark.long) for seed in range(1, 11))]
)
def test_avro_and_json_equal_select(slot, seed):
    kinds = install_kinds(slot.database)
    chance = Random(seed)
    names = chance.sample(list(kinds), len(kinds))
    with slot.database.connect() as connection:
        tables = [RandomTable(connection, kinds, f"part{n}", chance) for n in range(20)]
        for number, table in enumerate(tables):
            for type_name in names[number :: len(tables)]:
                table.add_column(type_name, default=chance.random() < 0.3)
            if number % 2:
                toggle_identity(table, None)
        for _ in range(100):
            table = chance.choice(tables)
            with connection.transaction() if chance.random() < 0.5 else contextlib.nullcontext():
                for _ in range(6):
                    take_step(table)
    assert_avro_and_json_equal_select(slot, tables)
