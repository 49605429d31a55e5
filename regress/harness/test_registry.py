"""The stand-in registry, as Confluent's own client sees it."""

import json

import pytest
from confluent_kafka.schema_registry import Schema, SchemaRegistryClient
from confluent_kafka.schema_registry.error import SchemaRegistryError

from harness.registry import Registry

ID = {"name": "id", "type": "int"}
REQUIRED = {"name": "crew", "type": "int"}
OPTIONAL = {"name": "crew", "type": ["null", "int"], "default": None}


def record(*fields):
    return Schema(json.dumps({"type": "record", "name": "Boat", "fields": fields}), "AVRO")


def refusal(call, *arguments):
    with pytest.raises(SchemaRegistryError) as caught:
        call(*arguments)
    return caught.value.http_status_code, caught.value.error_code


@pytest.fixture
def client():
    with Registry() as registry, SchemaRegistryClient({"url": registry.url}) as client:
        yield client


def test_subjects_share_the_id_of_an_equal_schema(client):
    first = client.register_schema("a", record(ID))
    assert client.register_schema("b", record(ID)) == first
    assert client.register_schema("b", record({**ID, "doc": "other"})) != first


def test_a_compatible_change_is_the_next_version(client):
    client.register_schema("a", record(ID))
    second = client.register_schema("a", record(ID, OPTIONAL))
    client.clear_caches()
    assert client.get_versions("a") == [1, 2]
    assert client.get_latest_version("a").schema_id == second
    assert client.lookup_schema("a", record(ID)).version == 1
    assert json.loads(client.get_schema(second).schema_str)["fields"] == [ID, OPTIONAL]


def test_refusals_have_confluents_codes(client):
    client.register_schema("a", record(ID))
    assert refusal(client.register_schema, "a", record(ID, REQUIRED)) == (409, 409)
    assert refusal(client.register_schema, "b", record({**ID, "type": "Oar"})) == (422, 42201)
    assert refusal(client.get_versions, "b") == (404, 40401)
    assert refusal(client.get_version, "a", 2) == (404, 40402)
    assert refusal(client.lookup_schema, "a", record(REQUIRED)) == (404, 40403)
