"""A config as people save it gives the same records as a clean one."""

import json

import pytest

from harness.paths import built
from harness.process import Process
from harness.properties import as_strings
from scenarios.events import rows, without_clocks
from scenarios.runs import BAD_CONFIG, JSON_OUTPUT, assert_stops, catch_up, printed

SHAPING = {"table.include.list": r".*\.kept,.*\.größe", "decimal.handling.mode": "string"}
OLD_NAMES = {"topic.prefix": "database.server.name", "table.include.list": "table.whitelist"}


def flat_json(config):
    return json.dumps(config, ensure_ascii=False, indent=2)


def wrapped_json(config):
    inner = {name: value for name, value in config.items() if name != "name"}
    return json.dumps({"name": config["name"], "config": inner})


def rest_api_reply(config):
    return json.dumps({"name": config["name"], "config": config, "tasks": [], "type": "source"})


def json_with_numbers(config):
    return flat_json(config | {"database.port": int(config["database.port"]), "tasks.max": 1})


def json_with_comments(config):
    members = flat_json(config)[1:-2].replace(",\n", ", // why\n")
    return f"# saved\n// pasted\n{{ /* from\nthe wiki */{members},\n}}\n// end"


def properties(config, separator="="):
    lines = (f"{name}{separator}{value}\n" for name, value in config.items())
    return "".join(lines).replace("\\", "\\\\")


def properties_with_escapes(config):
    text = properties(config, " : ").replace("ö", r"\u00f6").replace("ß", r"\u00DF")
    return "# one\n  ! two \\\n\n" + text.replace(",", ",\\\n     ").rstrip("\n")


def padded_properties(config):
    padded = {k: v if k == "database.password" else f"{v} \t" for k, v in config.items()}
    return properties(padded, "\t")


def other_letter_case(config):
    shouted = config | {"decimal.handling.mode": "STRING", "snapshot.mode": "No_Data"}
    return flat_json({name.title(): value for name, value in shouted.items()})


def old_names(config):
    dated = config | {"snapshot.mode": "never"}
    return flat_json({OLD_NAMES.get(name, name): value for name, value in dated.items()})


def saved_on_windows(spell):
    return lambda config: "\ufeff" + spell(config).replace("\n", "\r\n")


SPELLINGS = {
    spell.__name__: spell
    for spell in [
        flat_json,
        wrapped_json,
        rest_api_reply,
        json_with_numbers,
        json_with_comments,
        properties,
        properties_with_escapes,
        padded_properties,
        other_letter_case,
        old_names,
    ]
} | {
    "windows_json": saved_on_windows(json_with_comments),
    "windows_properties": saved_on_windows(properties_with_escapes),
}


@pytest.fixture
def config(source, name):
    return as_strings({**source.connector_config(name), **SHAPING})


@pytest.fixture
def run_file(source, tmp_path):
    def run(content, *arguments, env=None):
        path, output = tmp_path / "connector.conf", tmp_path / "output"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        output.write_bytes(b"")
        command = [built(source.program), "run", path, "--until-caught-up", *JSON_OUTPUT]
        environment = {"XDG_STATE_HOME": str(tmp_path), **(env or {})}
        return Process([*command, *arguments], tmp_path / "log", output=output, env=environment)

    return run


@pytest.fixture
def assert_same_as_clean(source, make_relay, run_file, name):
    def check(text, *arguments, env=None):
        clean = make_relay(source, SHAPING, {"slot.name": f"{name}_clean"})
        source.execute("""
            CREATE TABLE kept (n decimal(4,2)); CREATE TABLE größe (n decimal(4,2));
            CREATE TABLE other (n decimal(4,2));
        """)
        catch_up(clean)
        run_file(text, *arguments, env=env).succeed()
        source.execute("""
            BEGIN; INSERT INTO kept VALUES (1.5); INSERT INTO other VALUES (2.5);
            INSERT INTO größe VALUES (3.5); COMMIT;
        """)
        records = printed(run_file(text, *arguments, env=env).succeed())
        assert rows(records) == [{"n": "1.50"}, {"n": "3.50"}]
        assert without_clocks(records) == without_clocks(catch_up(clean))

    return check


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_spelling_does_not_matter(config, assert_same_as_clean, spelling):
    assert_same_as_clean(SPELLINGS[spelling](config))


def test_flags_win_over_the_connector_and_that_over_the_worker(
    config, assert_same_as_clean, tmp_path
):
    worker = {"database.user": config.pop("database.user"), "table.include.list": "none"}
    (tmp_path / "worker.properties").write_text(properties(worker))
    config["decimal.handling.mode"] = "double"
    flags = ["--worker", "worker.properties", "--set", "decimal.handling.mode=string"]
    assert_same_as_clean(flat_json(config), *flags)


def test_references_are_filled_in(config, assert_same_as_clean, tmp_path):
    (tmp_path / "secrets").write_text(properties({"db": config["database.password"]}))
    config["database.password"] = f"${{file:{tmp_path}/secrets:db}}"
    config["decimal.handling.mode"] = "s${env:MIDDLE}ng"
    assert_same_as_clean(flat_json(config), env={"MIDDLE": "tri"})


@pytest.mark.parametrize(
    ("content", "phrase"),
    [
        (b"```json\n{}\n```\n", "Markdown"),
        ('{\n"name": "a"\n"topic.prefix": "b"}', "line 3"),
        ('{"name": "a"', "ends too soon"),
        ('{"table.include.list": ["a", "b"]}', "must be a string"),
        ("name=a\n".encode("utf-16"), "Save the file as UTF-8"),
        ("database.password=${env:ROWCAST_UNSET}", "ROWCAST_UNSET is not set"),
        ("database.password=${file:absent.properties:key}", "absent.properties"),
        ("", "database.hostname is required"),
    ],
)
def test_a_broken_file_is_explained(run_file, content, phrase):
    assert_stops(run_file(content), BAD_CONFIG, phrase)
