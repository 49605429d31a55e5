"""A JdbcSourceConnector's config is refused, with the equivalent one."""

import json
import re

import pytest

from harness.relay import Relay
from scenarios.runs import BAD_CONFIG, assert_stops, catch_up

SECRET = "hunter2"


def refusal(settings, *phrases):
    config = {"connector.class": "io.confluent.connect.jdbc.JdbcSourceConnector", **settings}
    with Relay("rowcast-pg", config) as relay:
        log = assert_stops(relay.launch(), BAD_CONFIG, "which polls", *phrases).stderr
    assert SECRET not in log
    printed = re.search(r"^\{$.*^\}$", log, re.MULTILINE | re.DOTALL)
    return printed and json.loads(printed[0])


def test_the_printed_config_runs(database, name, monkeypatch):
    database.execute("""
        CREATE TABLE "pay$" (id int PRIMARY KEY, day date); CREATE TABLE pay (id int PRIMARY KEY);
        INSERT INTO "pay$" VALUES (1, '1970-01-03'); INSERT INTO pay VALUES (2);
        CREATE SCHEMA old; CREATE TABLE old."pay$" AS SELECT 3 AS id;
    """)
    url = f"jdbc:postgresql://{database.host}:{database.port}/{database.name}"
    polling = {
        "connection.url": f"{url}?user={database.user}&password={SECRET}",
        "table.whitelist": '"pay$", missing',
        "schema.pattern": "public",
        "topic.prefix": "db-",
    }
    monkeypatch.setenv("DATABASE_PASSWORD", database.password)
    with Relay("rowcast-pg", refusal(polling, "rowcast-pg") | {"slot.name": name}) as relay:
        records = catch_up(relay)
        database.execute('DELETE FROM "pay$"')
        records += catch_up(relay)
    assert [(r.topic, r.key, r.value) for r in records] == [
        ("db-pay_", {"id": 1}, {"id": 1, "day": 2}),
        ("db-pay_", {"id": 1}, None),
    ]


def test_secrets_are_left_out_and_tls_is_not():
    hidden = {
        "key.converter.schema.registry.url": f"http://me:{SECRET}@localhost",
        "value.converter.basic.auth.user.info": f"me:{SECRET}",
        "producer.override.sasl.jaas.config": f'password="{SECRET}"',
    }
    polling = {
        "connection.url": f"jdbc:mysql://localhost/shop?password={SECRET}@&sslMode=VERIFY_CA",
        "connection.password": SECRET,
        "value.converter.schema.registry.url": "http://localhost",
        "table.blacklist": "shop.log",
    }
    config = refusal(polling | hidden, "rowcast-mysql", *hidden)
    assert config["database.ssl.mode"] == "VERIFY_CA"
    assert config["table.exclude.list"] == r"shop\.log"
    assert config["value.converter.schema.registry.url"] == "http://localhost"


@pytest.mark.parametrize(
    ("settings", "phrase"),
    [
        ({}, "connection.url"),
        ({"connection.url": "jdbc:sqlite:shop.db"}, "connection.url"),
        ({"connection.url": f"jdbc:mysql://me:1/{SECRET}@localhost/shop"}, "connection.url"),
        ({"connection.url": "jdbc:mysql://localhost/shop", "query": "SELECT 1"}, "no queries"),
    ],
)
def test_some_have_no_equivalent(settings, phrase):
    assert refusal(settings, phrase) is None
