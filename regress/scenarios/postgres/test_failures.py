"""A value that its mode cannot carry, under each way of handling that."""

import pytest

from harness.properties import avro_converters
from harness.topics import read_avro, read_json
from scenarios.events import column, rows
from scenarios.runs import JSON_OUTPUT, NEEDS_A_PERSON, assert_run_stops, catch_up, printed

GAUGES = """
    CREATE TABLE gauges (id numeric PRIMARY KEY, loose numeric(4,1), strict numeric(4,1) NOT NULL,
                         owner text DEFAULT 'Ann');
"""
MODE = "event.converting.failure.handling.mode"


@pytest.mark.parametrize(("mode", "warns"), [("warn", True), ("skip", False)])
def test_a_lenient_mode_sends_null_but_never_invents_a_value(database, relay, mode, warns):
    relay.config[MODE] = mode
    catch_up(relay)
    database.execute(f"{GAUGES} INSERT INTO gauges VALUES (1, 'NaN', 1)")
    run = relay.catch_up(*JSON_OUTPUT)
    assert column(printed(run), "loose") == [None]
    assert ('column "loose"' in run.stderr) == warns
    database.execute("INSERT INTO gauges VALUES (2, 1, 'NaN')")
    assert_run_stops(relay, NEEDS_A_PERSON, 'column "strict"')


def test_tolerance_alone_drops_nothing(database, relay):
    relay.config["errors.tolerance"] = "all"
    catch_up(relay)
    database.execute(f"{GAUGES} INSERT INTO gauges VALUES (1, 'NaN', 1)")
    assert_run_stops(relay, NEEDS_A_PERSON, "errors.tolerance has no meaning", 'column "loose"')


def test_a_dead_letter_holds_the_whole_change_and_the_run_goes_on(
    database, make_relay, kafka, registry, name
):
    relay = make_relay(
        database,
        avro_converters(registry.url),
        {
            "bootstrap.servers": kafka.bootstrap_servers,
            "errors.tolerance": "all",
            "errors.deadletterqueue.topic.name": f"dead-{name}",
            "column.mask.with.2.chars": ".*owner",
            "provide.transaction.metadata": True,
        },
    )
    database.execute(GAUGES)
    relay.catch_up()
    database.execute("INSERT INTO gauges VALUES (1, 'NaN', 2.5), (2, 1, 1), ('NaN', 3, 3)")
    assert relay.catch_up().stderr.count(f"goes to the topic dead-{name}") == 2

    [sent] = read_avro(kafka, f"{name}.public", registry.url)
    assert (sent.value["after"]["strict"], sent.value["transaction"]["total_order"]) == (1, 1)
    _, end = read_avro(kafka, f"{name}.transaction", registry.url)
    assert end.value["data_collections"] == [{"data_collection": "public.gauges", "event_count": 1}]

    letters = read_json(kafka, f"dead-{name}")
    assert [letter.key for letter in letters] == [{"id": "1"}, {"id": "NAN"}]
    assert rows(letters)[0] == {"id": "1", "loose": "NAN", "strict": "2.5", "owner": "**"}
    headers = dict(letters[0].headers)
    assert headers["__connect.errors.topic"] == f"{name}.public.gauges".encode()
    assert b'column "loose"' in headers["__connect.errors.exception.message"]
