"""Options that choose keys, rewrite values, or describe columns."""

from dataclasses import replace

from differential.case import Case
from differential.postgres import more_types, types

KEY_COLUMNS = Case(
    "key_columns",
    """
    CREATE TABLE reordered (id int PRIMARY KEY, a text, b int NOT NULL DEFAULT 7, note text);
    CREATE TABLE keyless (id int, a text, b int, note text);
    CREATE TABLE patterned (id int PRIMARY KEY, a text, b int, note text);
    CREATE TABLE unmatched (id int PRIMARY KEY, a text, b int, note text);
    CREATE TABLE hidden (id int PRIMARY KEY, a text, b int, note text);
    ALTER TABLE reordered REPLICA IDENTITY FULL;
    ALTER TABLE keyless REPLICA IDENTITY FULL;
    ALTER TABLE patterned REPLICA IDENTITY FULL;
    ALTER TABLE hidden REPLICA IDENTITY FULL;
    """,
    "".join(
        f"""
        INSERT INTO {table} VALUES (1, 'x', 10, 'n'), (2, NULL, 20, NULL);
        UPDATE {table} SET note = 'changed' WHERE id = 1;
        UPDATE {table} SET note = note;
        UPDATE {table} SET b = 11 WHERE id = 1;
        UPDATE {table} SET a = 'y' WHERE id = 2;
        UPDATE {table} SET id = 3 WHERE id = 2;
        DELETE FROM {table};
        """
        for table in ("reordered", "keyless", "patterned", "unmatched", "hidden")
    ),
    {
        "message.key.columns": "public.reordered:b,a;PUBLIC.key.*:A;(.*).patterned:[ba],id;"
        "public.unmatched:absent",
        "skip.messages.without.change": True,
        "column.exclude.list": "public.hidden.note",
    },
    partitions=1,
)

MASK_RULES = {
    "column.mask.with.3.chars": r".*\.(m_.*|mask_.*)",
    "column.mask.with.0.chars": r".*\.blank",
    "column.truncate.to.2.chars": r".*\.t_.*,.*\.mask_cut,.*\.hash_cut",
    "column.truncate.to.0.chars": r".*\.nothing",
    "column.mask.hash.SHA-256.with.salt.pepper": r".*\.(h_.*|mask_hash|hash_cut)",
    "column.mask.hash.v2.SHA-256.with.salt.pepper": r".*\.V_.*",
    "column.mask.hash.v2.MD5.with.salt.a.b": r".*\.md5",
    "column.mask.hash.v2.SHA-1.with.salt.s": r".*\.sha1",
    "column.mask.hash.v2.SHA-512.with.salt.s": r".*\.sha512",
}


def masked_columns(binary: str, more: dict[str, str]) -> dict[str, str]:
    """Each rule on each kind of column, as definitions and values that MySQL also takes."""
    kinds = {
        "text text": "'aé🚢 z'",
        "short varchar(9)": "'🚢🚢b'",
        "padded char(4)": "'a'",
        "required varchar(70) NOT NULL": "''",
        "preset varchar(20) DEFAULT 'preset'": "'given'",
        f"bytes {binary}": "'abcd'",
        "number int": "12345",
        "document json": "'[1, 2]'",
        **more,
    }
    others = ("blank", "nothing", "mask_cut", "mask_hash", "hash_cut", "md5", "sha1", "sha512")
    return {
        **{f"{rule}_{kind}": value for rule in "mthv" for kind, value in kinds.items()},
        **{f"{name} text": "'secret'" for name in others},
    }


def masking(columns: dict[str, str]) -> Case:
    sparse = ("'x'" if "NOT NULL" in definition else "NULL" for definition in columns)
    keys = "m_key varchar(9), t_key varchar(9), v_key varchar(9)"
    return Case(
        "masks",
        f"""
        CREATE TABLE masked (id int PRIMARY KEY, {", ".join(columns)});
        CREATE TABLE keyed ({keys}, PRIMARY KEY (m_key, t_key, v_key));
        """,
        f"""
        INSERT INTO masked VALUES (1, {", ".join(columns.values())}), (2, {", ".join(sparse)});
        UPDATE masked SET m_text = 'other' WHERE id = 1;
        DELETE FROM masked WHERE id = 1;
        INSERT INTO keyed VALUES ('first', 'second', 'third');
        UPDATE keyed SET m_key = 'fourth';
        """,
        MASK_RULES,
    )


_MASKS = masking(
    masked_columns(
        "bytea",
        {
            "uuid uuid": "'7b1c0e52-3f0a-4d6b-9c11-5a2e8f40d9aa'",
            "mood mood": "'calm'",
            "code code": "'abc'",
            "inet inet": "'192.0.2.1'",
            "bits bit(24)": "x'010203'",
            "amount numeric(12,2)": "1234567890.12",
            "list text[]": "'{abc}'",
        },
    )
)

_EVERY_TYPE = {
    name: values[:1]
    for samples in (
        *(types.INTEGERS, types.FLOATS, types.DECIMALS, types.TEXT, types.BINARY),
        *(types.ENUMS_AND_DOMAINS, types.TIMES, types.INTERVALS),
        *(more_types.RANGES, more_types.ADDRESSES, more_types.BITS, more_types.WORDS),
        *(more_types.HSTORE, more_types.SHAPES, more_types.POSTGIS),
        more_types.arrays_of({"int": ["1"], "varchar(5)": ["a"], "numeric(8,2)": ["1"]}),
        more_types.arrays_of({"text": ["a"], "mood": ["calm"], "timestamp(3)": ["2031-04-09"]}),
    )
    for name, values in samples.items()
}

SOURCE_TYPES = replace(
    types.sampling(
        "source_types",
        _EVERY_TYPE,
        f"""
        {more_types.EXTENSIONS} {types.USER_TYPES};
        CREATE TABLE counted (id serial PRIMARY KEY, small smallserial, big bigserial,
            made int GENERATED ALWAYS AS IDENTITY, "Mixed" varchar(7) DEFAULT 'a');
        COMMENT ON COLUMN counted.small IS 'a comment';
        """,
    ),
    config={
        "column.propagate.source.type": r"public\.(nullable|counted)\..*",
        "datatype.propagate.source.type": r".+\.NUMERIC,public\.required\.(varchar|int4|_text)",
        "column.truncate.to.3.chars": r".*\.mixed",
    },
)

CASES = [
    KEY_COLUMNS,
    replace(_MASKS, setup=f"{types.USER_TYPES}; {_MASKS.setup}"),
    replace(SOURCE_TYPES, changes=[*SOURCE_TYPES.steps, "INSERT INTO counted DEFAULT VALUES;"]),
]
