"""Text equals the server's own conversion, in every character set that it lists."""

from random import Random

import pytest

from scenarios.events import rows
from scenarios.mysql.servers import on_both_flavors
from scenarios.runs import catch_up

pytestmark = on_both_flavors

UNICODE_CODECS = {
    "utf8mb3": "utf-8",
    "utf8mb4": "utf-8",
    "ucs2": "utf-16-be",
    "utf16": "utf-16-be",
    "utf16le": "utf-16-le",
    "utf32": "utf-32-be",
}


def candidates(charset, longest, sample_size):
    """Byte sequences that may be characters. The server decides which are."""
    chance = Random(1)
    if codec := UNICODE_CODECS.get(charset):
        points = [*range(256), 0xD7FF, 0xE000, 0xFEFF, 0xFFFF, 0x10000, 0x10FFFF]
        points += chance.sample(range(0xD800), 500) + chance.sample(range(0xE000, 0x110000), 500)
        highest = 0x10FFFF if longest == 4 else 0xFFFF
        return [chr(point).encode(codec) for point in points if point <= highest]
    sequences = [bytes([byte]) for byte in range(256)]
    if longest > 1:
        pairs = range(0x8000, 0x10000)
        sequences += [n.to_bytes(2) for n in chance.sample(pairs, min(sample_size, len(pairs)))]
    if longest == 3:
        sequences += [b"\x8f" + chance.randbytes(2) for _ in range(sample_size)]
    if longest == 4:
        leads, digits = [*range(0x81, 0x86), 0x90, 0xE3, 0xFE], range(0x30, 0x3A)
        places = leads, digits, range(0x81, 0xFF), digits
        sequences += [bytes(map(chance.choice, places)) for _ in range(sample_size // 10)]
    return sequences


@pytest.mark.parametrize("sample_size", [1500, pytest.param(32768, marks=pytest.mark.long)])
def test_every_character_set(source, sidecar, sample_size):
    charsets = {name: longest for name, _, _, longest in source.query("SHOW CHARACTER SET")}
    del charsets["binary"]
    expected = {}
    with source.connect() as connection, connection.cursor() as cursor:
        cursor.execute("SET sql_mode = '', group_concat_max_len = 1000000")
        cursor.execute("CREATE TEMPORARY TABLE raw (id INT PRIMARY KEY, b VARBINARY(4))")
        for charset, longest in charsets.items():
            cursor.execute("DELETE FROM raw")
            numbered = enumerate(candidates(charset, longest, sample_size), 1)
            cursor.executemany("INSERT INTO raw VALUES (%s, %s)", list(numbered))
            text = f"CONVERT(b USING {charset})"
            cursor.execute(
                f"CREATE TABLE `{charset}` (id INT PRIMARY KEY, t TEXT CHARSET {charset})"
            )
            cursor.execute(
                f"INSERT INTO `{charset}` SELECT id, {text} FROM raw WHERE HEX({text}) = HEX(b)"
                f" AND CHAR_LENGTH(CONVERT({text} USING utf32)) = CHAR_LENGTH({text})"
                f" AND ({longest} <> 3 OR CHAR_LENGTH({text}) = 1)"
            )
            cursor.execute(
                f"INSERT INTO `{charset}` SELECT 0, GROUP_CONCAT(t SEPARATOR '')"
                f" FROM `{charset}` WHERE id % 11 = 0"
            )
            cursor.execute(f"SELECT id, HEX(CONVERT(t USING utf8mb4)) FROM `{charset}`")
            expected[charset] = {
                key: bytes.fromhex(utf8).decode() for key, utf8 in cursor.fetchall()
            }
            assert len(expected[charset]) > 100

    # A value that cannot be converted then shows as a difference, beside all the others.
    records = catch_up(sidecar, "--set", "event.converting.failure.handling.mode=skip")
    delivered = {charset: {} for charset in charsets}
    for record, row in zip(records, rows(records), strict=True):
        delivered[record.value["source"]["table"]][row["id"]] = row["t"]
    differences = {
        charset: sorted(expected[charset].items() - delivered[charset].items())[-3:]
        for charset in charsets
        if delivered[charset] != expected[charset]
    }
    assert differences == {}


def test_every_collation_is_known(source, sidecar):
    view = "COLLATION_CHARACTER_SET_APPLICABILITY" if source.is_mariadb else "COLLATIONS"
    name = "FULL_COLLATION_NAME" if source.is_mariadb else "COLLATION_NAME"
    listed = source.query(f"SELECT {name} FROM information_schema.{view} WHERE {name} <> 'binary'")
    expected = []
    for start in range(0, len(listed), 150):
        names = [collation for (collation,) in listed[start : start + 150]]
        columns = ", ".join(f"{n} VARCHAR(1) COLLATE {n} DEFAULT 'x'" for n in names)
        source.query(f"CREATE TABLE t{start} ({columns}); INSERT INTO t{start} VALUES ()")
        expected.append(dict.fromkeys(names, "x"))
    assert rows(catch_up(sidecar)) == expected
