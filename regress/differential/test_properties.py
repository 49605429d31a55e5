"""Every property that the running connectors declare has an answer in the table of options."""

import json
import re
import subprocess

import pytest

from harness.paths import built
from harness.properties import as_strings

PROGRAMS = {
    "io.debezium.connector.postgresql.PostgresConnector": "rowcast-pg",
    "io.debezium.connector.mysql.MySqlConnector": "rowcast-mysql",
    "io.debezium.connector.mariadb.MariaDbConnector": "rowcast-mysql",
}

CONNECTS_OWN_GROUPS = {
    *("Common", "Transforms", "Predicates", "Error Handling", "Topic Creation"),
    *("Exactly Once Support", "offsets.topic"),
}

# Families of properties are declared as patterns.
MEMBERS = {
    "column.mask.hash.([^.]+).with.salt.(.+)": "column.mask.hash.SHA-256.with.salt.pepper",
    "column.mask.with.(d+).chars": "column.mask.with.3.chars",
    "column.truncate.to.(d+).chars": "column.truncate.to.3.chars",
}

# For properties with a syntax of their own. "1" suits all others.
SAMPLES = {
    "message.key.columns": "public.boats:id",
    "replica.identity.autoset.values": "public.boats:FULL",
    "slot.stream.params": "origin=none",
}

NEEDING_ANOTHER_PROPERTY = (
    r"snapshot\.(mode=configuration_based|select\.statement\.overrides=1)|post\.processors=1"
)
JAVA_OR_ANOTHER_SYSTEM = (
    r"(converters|sourceinfo\.struct\.maker|transaction\.metadata\.factory"
    r"|topic\.naming\.strategy|database\.sslfactory|database\.ssl\.(key|trust)store.*)=1"
    r"|notification\.enabled\.channels=1|openlineage\.integration\.enabled=true|snapshot\..*mode(=custom|\.custom\.name=1)"
)


def validated(connect, connector, settings):
    path = f"/connector-plugins/{connector}/config/validate"
    checked = connect.request("PUT", path, {"connector.class": connector, **settings})
    return {config["value"]["name"]: config["value"] for config in checked["configs"]}


def debezium_refuses(connect, connector, setting):
    """Whether it lists this choice, and then does not take it."""
    name, _, value = setting.partition("=")
    verdict = validated(connect, connector, {name: value}).get(name)
    return verdict and value in verdict["recommended_values"] and verdict["errors"]


def declared_settings(connect, connector):
    """Each property with its default, each of its choices, or else a value of one's own."""
    choices = {n: v["recommended_values"] for n, v in validated(connect, connector, {}).items()}
    for definition in connect.request("GET", f"/connector-plugins/{connector}/config"):
        if definition["group"] in CONNECTS_OWN_GROUPS:
            continue
        name, default = definition["name"], definition["default_value"]
        values = ["true", "false"] if definition["type"] == "BOOLEAN" else choices[name]
        if not values and (default is None or definition["type"] == "CLASS"):
            values = [SAMPLES.get(name, "1")]
        for value in dict.fromkeys([*values, default] if default else values):
            yield f"{MEMBERS.get(name, name)}={value}"


@pytest.mark.parametrize("connector", PROGRAMS, ids=lambda name: name.rpartition(".")[2])
def test_each_property_is_known_and_few_are_refused(connector, connect, tmp_path):
    config = tmp_path / "config.json"
    required = ("database.hostname", "database.user", "database.dbname", "topic.prefix")
    settings = {"connector.class": connector, "snapshot.mode": "no_data"}
    config.write_text(json.dumps(as_strings(dict.fromkeys(required, "unused") | settings)))

    def mistakes(*flags):
        """Without a destination, a run ends once it has read its config."""
        command = [built(PROGRAMS[connector]), "run", config, *flags]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        lines = done.stderr.splitlines()
        others = [line for line in lines if "There is no destination" not in line]
        assert len(others) == len(lines) - 1, done.stderr
        return others

    assert mistakes() == []
    answers = {s: mistakes("--set", s) for s in declared_settings(connect, connector)}
    assert "decimal.handling.mode=double" in answers, "the worker no longer lists choices"
    assert answers["post.processors=1"], "a refusal goes unseen"
    may_be_refused = re.compile(f"{NEEDING_ANOTHER_PROPERTY}|{JAVA_OR_ANOTHER_SYSTEM}")
    wrong = [
        f"{setting}: {line}"
        for setting, lines in answers.items()
        for line in lines
        if "Unknown property" in line
        or not (may_be_refused.fullmatch(setting) or debezium_refuses(connect, connector, setting))
    ]
    assert not wrong, "\n".join(wrong)


def test_each_option_of_a_built_in_transform_is_known(connect, tmp_path):
    config = tmp_path / "empty.properties"
    config.touch()
    built_in = set()
    for plugin in connect.request("GET", "/connector-plugins?connectorsOnly=false"):
        group = {"transformation": "transforms", "predicate": "predicates"}.get(plugin["type"])
        if not group:
            continue
        options = connect.request("GET", f"/connector-plugins/{plugin['class']}/config")
        settings = [f"{group}=x", f"{group}.x.type={plugin['class']}"]
        settings += [f"{group}.x.{option['name']}=1" for option in options]
        command = [built("rowcast-pg"), "run", config, *(f"--set={s}" for s in settings)]
        report = subprocess.run(command, capture_output=True, text=True, check=False).stderr
        assert "topic.prefix is required" in report
        assert "Unknown property" not in report
        if "is not built in" not in report:
            built_in.add(plugin["class"].rpartition(".")[2].partition("$")[0])
    assert len(built_in) == 23, built_in
