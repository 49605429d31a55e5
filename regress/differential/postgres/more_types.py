"""Arrays, ranges, bits, addresses, shapes, and the types of extensions."""

from dataclasses import replace

from differential.case import Case
from differential.postgres import types
from differential.postgres.combining import combined
from differential.postgres.types import Samples, sampling

RANGES: Samples = {
    "int4range": ["[1,5]", "empty", "(,)", "[-2147483648,2147483647)"],
    "int8range": ["(1,9223372036854775807)", "[5,)"],
    "numrange": ["(1.50,2.500]", "[-Infinity,1e-20)"],
    "daterange": ["[2031-04-09,2031-05-01]", "[0212-06-01 BC,infinity)"],
    "tsrange": ["[2031-04-09 05:17:00.25,2032-01-01)", "(-infinity,)"],
    # Bounds are printed in the time zone of Debezium's JVM.
    "tstzrange": ["[2031-04-09 01:00+05:45,2032-01-01 00:00:00.000001+00]", "empty"],
}

ADDRESSES: Samples = {
    "inet": ["192.0.2.1", "192.0.2.1/24", "2001:DB8:0:0::1/64", "::ffff:192.0.2.1", "::/0"],
    "cidr": ["192.0.2.0/24", "192.0.2.1", "2001:db8::/32", "0.0.0.0/0"],
    "macaddr": ["00-00-5E-00-53-AB", "ff:ff:ff:ff:ff:ff"],
    "macaddr8": ["00:00:5e:ef:10:00:00:AB", "00:00:5e:00:53:ab"],
}

BITS: Samples = {
    "bit": ["1", "0"],
    "varbit(1)": ["1", "0"],
    "bit(2)": ["10", "00", "01"],
    "bit(8)": ["10000001", "0" * 8, "1" * 8],
    "bit(17)": ["1" + "0" * 14 + "11", "0" * 16 + "1", "0" * 17],
    "bit(70)": ["1" * 70, "0" * 6 + "1" + "0" * 63],
    "varbit(12)": ["101", "0", "1", "100000000000", "000000001"],
    "varbit": ["1100", "0", "1", "10" * 50],
}

_BIT_DEFAULTS = """
    CREATE TABLE bit_defaults (
        id int PRIMARY KEY, a bit DEFAULT B'1', b bit(2) NOT NULL DEFAULT B'10',
        c bit(10) DEFAULT B'1000000011', d varbit(12) NOT NULL DEFAULT B'101',
        e varbit DEFAULT B'110', f bit(8) DEFAULT X'81', g bit(3) DEFAULT B'000',
        h bit NOT NULL DEFAULT '0', i inet DEFAULT '192.0.2.1', j int4range DEFAULT '[1,2)',
        k int[] DEFAULT '{1}', l citext DEFAULT 'Ab', m ltree DEFAULT 'a.b',
        n hstore DEFAULT 'a=>b', o point DEFAULT '(1,2)', p tsvector DEFAULT 'a'
    );
"""
_FILL_BIT_DEFAULTS = f"""
    INSERT INTO bit_defaults (id) VALUES (1);
    INSERT INTO bit_defaults VALUES (2, NULL, B'01', NULL, B'1'{", NULL" * 3}, B'1'{", NULL" * 8});
    DELETE FROM bit_defaults WHERE id = 1;
"""

EXTENSIONS = "".join(
    f"CREATE EXTENSION {name};" for name in ("hstore", "ltree", "citext", "isn", "postgis")
)

HSTORE: Samples = {
    "hstore": [
        "a=>1",
        "",
        'a=>NULL, b=>"NULL", ""=>""',
        '"q\\"\\\\/"=>"\t\n\x01 é🚢"',
        "zebra=>1, apple=>2, b=>3, Aa=>4, BB=>5, größe=>6",
        ", ".join(f"key{n * 7}=>{n}" for n in range(30)),
    ],
}

WORDS: Samples = {
    "ltree": ["top.Middle.leaf_1", ""],
    "citext": ["Größe 🚢", ""],
    "isbn": ["0-393-04002-X"],
    "tsvector": ["fat:2,4A cät 'it''s' 'a b'", ""],
}

SHAPES: Samples = {
    "point": ["(1.5,-2)", "(0,-0)", "(1e300,0.30000000000000004)", "(NaN,Infinity)"],
    "box": ["(1,2),(3.5,4)", "(0,0),(0,0)"],
    "lseg": ["[(1,2),(-3.5,4)]"],
    "path": ["[(0,0),(1,1.5),(2,0)]", "((0,0),(1,1.5),(2,0))", "[(1,2)]", "((0,0),(1,1),(0,0))"],
    "polygon": ["((0,0),(1,1.5),(2,0))", "((0,0),(1,1),(2,0),(0,0))", "((1,2))"],
    "circle": ["<(1,-2),3.5>", "<(0,0),0>"],
    "line": ["{1,-2.5,3}", "[(0,0),(0,1)]"],
}

POSTGIS: Samples = {
    "geometry": [
        "POINT(1 2)",
        "SRID=3857;LINESTRING(0 0,1 1.5)",
        "SRID=4326;POINT ZM (1 2 3 4)",
        "POINT EMPTY",
        "GEOMETRYCOLLECTION(POINT(1 2),POLYGON((0 0,1 1,2 0,0 0)))",
    ],
    "geometry(Point,4326)": ["SRID=4326;POINT(1 2)"],
    "geography": ["POINT(1 2)", "SRID=4269;MULTIPOINT(1 2,3 4)"],
}

VECTORS: Samples = {
    "vector": ["[1.5,-2,0.1]", "[0]", "[3.4028235e38,1e-45,-0,16777217,55225912]"],
    "vector(2)": ["[1,2]"],
    "halfvec": ["[1.5,-2,0.1]", "[65504,6e-8,-0]"],
    "sparsevec": ["{1:1.5,3:0.1}/5", "{2:1,17:2,33:3,100:4,32767:-47805472}/32767"],
}


def arrays_of(samples: Samples) -> Samples:
    """For each type: all of its samples, none, a NULL among them, and another lower bound."""

    def arrays(name: str, values: list[str]) -> list[str]:
        first = values[0]
        return [_array(name, values), "{}", _array(name, ["NULL", first]), f"[-1:-1]={{{first}}}"]

    return {
        f"{name}[]": arrays(name, list(map(_element, values))) for name, values in samples.items()
    }


def _array(type_name: str, elements: list[str]) -> str:
    delimiter = ":" if type_name in POSTGIS else ","
    return f"{{{delimiter.join(elements)}}}"


def _element(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def only(samples: Samples, *names: str) -> Samples:
    return {name: samples[name] for name in names}


_ELEMENTS: Samples = {
    **types.INTEGERS,
    **types.FLOATS,
    **{name: values for name, values in types.TEXT.items() if name != "xml"},
    "text": [*types.TEXT["text"], "NULL", "{a,b}", " "],
    **RANGES,
    **ADDRESSES,
    **only(WORDS, "ltree", "citext"),
    **only(POSTGIS, "geometry", "geography"),
}
USER_ARRAYS: Samples = {
    "mood[]": ['{calm,"a,b",größe}', "{}"],
    "price[]": ["{1.5,-9999.999}", "{}"],
    "code[]": ["{ab,c}", "{}"],
    "tally[]": ["{1,9223372036854775807}", "{}"],
    "numbers": ["{1,NULL}", "{}"],
    "pair[]": ['{"(1,a)","(,)"}', "{}"],
    "pg_lsn[]": ["{16/B374D848}", "{}"],
}
SETUP = f"{EXTENSIONS} {types.USER_TYPES};"


def with_toast(case: Case, samples: Samples) -> Case:
    """Adds a table whose update leaves a long value of each type out of the log."""
    names = [f"c{number}" for number in range(len(samples))]
    columns = ", ".join(f"{name} {kind}" for name, kind in zip(names, samples, strict=True))
    storage = ", ".join(f"ALTER {name} SET STORAGE EXTERNAL" for name in names)
    values = ", ".join(f"$sample${values[0]}$sample$" for values in samples.values())
    # The row is there before the capture starts, which keeps its bulk out of the topics.
    setup = f"""
        CREATE TABLE toasted (id int PRIMARY KEY, {columns});
        ALTER TABLE toasted ADD n int, {storage};
        INSERT INTO toasted VALUES (1, {values});
    """
    changes = "".join([*case.steps, "UPDATE toasted SET n = 1;"])
    return replace(case, setup=case.setup + setup, changes=changes)


def long_arrays(samples: Samples) -> Samples:
    return {
        f"{name}[]": [_array(name, [_element(values[0])] * 2100)]
        for name, values in samples.items()
    }


_LONG: Samples = {
    **long_arrays({**_ELEMENTS, "mood": ["calm"]}),
    "varbit": ["10" * 12000],
    "citext": ["x" * 3000],
    "tsvector": [" ".join(f"w{n}" for n in range(600))],
    "path": [f"[{','.join(['(1,2)'] * 200)}]"],
    "geometry": [f"LINESTRING({','.join(['1 2'] * 200)})"],
}


_SCALARS = sampling("ranges_bits_words", {**RANGES, **ADDRESSES, **BITS, **WORDS}, _BIT_DEFAULTS)

# The types that no mode affects.
CASES = [
    combined(
        "scalars",
        [
            sampling("numbers", {**types.INTEGERS, **types.FLOATS}),
            sampling("texts", types.TEXT),
            replace(_SCALARS, changes="".join([*_SCALARS.steps, _FILL_BIT_DEFAULTS])),
            sampling("shapes", {**SHAPES, **POSTGIS}),
        ],
        setup=EXTENSIONS,
    ),
    with_toast(sampling("arrays", arrays_of(_ELEMENTS), SETUP), _LONG),
]

_VECTORS = sampling("vectors", VECTORS, "CREATE EXTENSION vector")

# pgvector is installed for PostgreSQL 18 only.
CASES_18 = [
    with_toast(
        # Debezium has no filler for a required sparsevec, and stops.
        replace(_VECTORS, setup=f"{_VECTORS.setup} ALTER TABLE required ALTER c3 DROP NOT NULL;"),
        {name: [f"[{','.join('1' * 1500)}]"] for name in ("vector", "halfvec")},
    ),
]
