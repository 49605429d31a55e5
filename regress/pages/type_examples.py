"""The declarations on the page of types, each with a value as SQL, by the server that has them."""

from collections.abc import Mapping

Examples = Mapping[str, str]

SETUP = {
    "postgres": """
        CREATE EXTENSION hstore; CREATE EXTENSION ltree; CREATE EXTENSION citext;
        CREATE EXTENSION isn; CREATE EXTENSION postgis;
        CREATE TYPE an_enum AS ENUM ('calm', 'rough');
        CREATE TYPE a_composite AS (n int, t text);
        CREATE DOMAIN a_domain_of_int AS int;
    """,
    "postgres18": "CREATE EXTENSION vector;",
}

_MOMENT = "'2020-01-06 06:18:21.5'"

POSTGRESQL: Mapping[str, Examples] = {
    "postgres": {
        "boolean": "true",
        **dict.fromkeys(("smallint", "integer"), "7"),
        **dict.fromkeys(("bigint", "oid"), "7"),
        **dict.fromkeys(("real", "double precision"), "1.5"),
        **dict.fromkeys(("numeric(8,2)", "money"), "3.14"),
        "numeric": "1.23456789",
        **dict.fromkeys(("text", "varchar(9)", "name", "citext", "char(4)"), "'ab'"),
        "bytea": r"'\xfbff'",
        "uuid": "'7b1c0e52-3f0a-4d6b-9c11-5a2e8f40d9aa'",
        **dict.fromkeys(("json", "jsonb"), "'[1, 2]'"),
        "xml": "'<a/>'",
        "an_enum": "'calm'",
        "date": "'2020-01-06'",
        **dict.fromkeys(("time(3)", "time"), "'06:18:21'"),
        "timetz": "'06:18:21+02'",
        **dict.fromkeys(("timestamp(3)", "timestamp", "timestamptz"), _MOMENT),
        "interval": "'1 mon 2 days 3 sec'",
        "bit(1)": "'1'",
        **dict.fromkeys(("bit(10)", "varbit"), "'1000000011'"),
        **dict.fromkeys(("inet", "cidr"), "'192.0.2.0/24'"),
        **dict.fromkeys(("macaddr", "macaddr8"), "'00:00:5e:00:53:ab'"),
        **dict.fromkeys(("int4range", "int8range", "numrange"), "'[1,5)'"),
        **dict.fromkeys(("daterange", "tsrange", "tstzrange"), "'[2020-01-06,)'"),
        "tsvector": "'cat:2'",
        "ltree": "'top.leaf'",
        "isbn": "'0-393-04002-X'",
        "hstore": "'a=>1, b=>NULL'",
        "point": "'(1,2)'",
        **dict.fromkeys(("box", "lseg", "path", "polygon"), "'(0,0),(1,2)'"),
        "circle": "'<(1,2),3>'",
        "line": "'{1,2,3}'",
        **dict.fromkeys(("geometry", "geography"), "'SRID=4326;POINT(1 2)'"),
        "integer[]": "'{1,NULL}'",
        "date[]": "'{2020-01-06}'",
        "int2vector": "'1 2'",
        "a_domain_of_int": "7",
        "a_domain_of_int[]": "'{7}'",
        "a_composite": "'(1,a)'",
        "pg_lsn": "'0/1'",
    },
    "postgres18": {
        **dict.fromkeys(("vector", "halfvec"), "'[1.5,-2]'"),
        "sparsevec": "'{2:1.5}/9'",
    },
}

_INTEGERS = ("TINYINT", "SMALLINT", "MEDIUMINT", "INT", "BIGINT")

MYSQL: Mapping[str, Examples] = {
    "mysql": {
        "BOOL": "true",
        **{name + sign: "7" for name in _INTEGERS for sign in ("", " UNSIGNED")},
        **dict.fromkeys(("FLOAT", "DOUBLE"), "1.5"),
        "DECIMAL(8,2)": "3.14",
        "BIT(1)": "b'1'",
        "BIT(10)": "b'1000000011'",
        **dict.fromkeys(("CHAR(4)", "VARCHAR(9)", "TEXT"), "'ab'"),
        **dict.fromkeys(("VARBINARY(9)", "BLOB", "BINARY(4)"), "x'fbff'"),
        "ENUM('a','b')": "'a'",
        "SET('a','b')": "'a,b'",
        "JSON": "'[1, 2]'",
        "YEAR": "2020",
        "DATE": "'2020-01-06'",
        "TIME": "'06:18:21'",
        **dict.fromkeys(("DATETIME(3)", "DATETIME(6)", "TIMESTAMP(3)"), _MOMENT),
        **dict.fromkeys(("POINT", "GEOMETRY"), "POINT(1,2)"),
    },
    "mysql9": {"VECTOR(2)": "TO_VECTOR('[1.5,-2]')"},
    "mariadb": {
        "UUID": "'7b1c0e52-3f0a-4d6b-9c11-5a2e8f40d9aa'",
        "INET4": "'192.0.2.1'",
        "INET6": "'2001:db8::1'",
    },
}
