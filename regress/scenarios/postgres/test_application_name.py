"""JDBC's name for a connection."""

from scenarios.runs import JSON_OUTPUT


def test_the_server_shows_the_name_from_the_config(database, relay):
    relay.config["driver.ApplicationName"] = "orders feed"
    relay.start(*JSON_OUTPUT)
    named = "SELECT count(*) FROM pg_stat_replication WHERE application_name = 'orders feed'"
    assert database.value(named) == 1
