"""Masks and keys of the user's own, where Debezium is no judge because it leaks or falsifies."""

import hashlib

import psycopg
import pytest

from harness.relay import cat, json_lines
from scenarios.events import as_records, column, operations, rows
from scenarios.runs import BAD_CONFIG, NEEDS_A_PERSON, assert_run_stops, catch_up

PLACEHOLDER = "__debezium_unavailable_value"
CARDS = "CREATE TABLE cards (id int PRIMARY KEY, holder text, pin int, score numeric);"
SALT = "Pe pper\\,é"


def test_a_salt_reaches_the_hash_and_no_log(postgres, database, relay):
    relay.config[f"column.mask.hash.v2.SHA-256.with.salt.{SALT}"] = "public.cards.holder"
    relay.config[f"column.mask.hash.v2.MD5.with.salt.{SALT.lower()}"] = "public.nothing.*"
    database.execute(CARDS)
    first = relay.catch_up("--output", "-")
    database.execute("INSERT INTO cards VALUES (1, 'Ann')")
    second = relay.catch_up("--output", "-")
    records = as_records(json_lines(cat("rowcast-pg", second.stdout)))
    assert column(records, "holder") == [hashlib.sha256(f"{SALT}Ann".encode()).hexdigest()]

    # The server logs the replication command with an error.
    relay.config["column.mask.with.3.chars"] = "public.cards.pin"
    database.execute("INSERT INTO cards VALUES (2, 'Bob')")
    stopped = assert_run_stops(relay, BAD_CONFIG, "public.cards.pin", "column.exclude.list")
    relay.config[f"column.mask.hash.SHA-257.with.salt.{SALT}"] = "a"
    relay.config[f"colum.mask.hash.MD5.with.salt.{SALT}"] = "a"
    refused = assert_run_stops(relay, BAD_CONFIG, "SHA-257", "colum.mask")
    assert "column.mask.hash.v2.SHA-256" in postgres.log
    logs = postgres.log + first.stderr + stopped.stderr + refused.stderr
    assert "pper" not in logs + second.stdout.decode("latin-1")
    assert SALT.encode().hex() not in logs


def test_a_mask_wins_over_a_cut_and_leaves_a_placeholder_whole(slot):
    slot.database.execute("""
        CREATE TABLE notes (id int PRIMARY KEY, twice text, cut text, hashed text, emoji text);
        ALTER TABLE notes ALTER cut SET STORAGE EXTERNAL, ALTER hashed SET STORAGE EXTERNAL;
        INSERT INTO notes VALUES (1, 'secret', repeat('c', 9000), repeat('h', 70000), 'a🚢');
        UPDATE notes SET id = id;
    """)
    inserted, updated = rows(
        slot.json(
            {
                "column.truncate.to.2.chars": ".*(twice|cut|emoji)",
                "column.mask.with.3.chars": ".*twice",
                "column.mask.hash.MD5.with.salt.s": ".*hashed",
            }
        )
    )
    # Java serializes a long string under another tag, with 8 bytes of length.
    serialized = b"\xac\xed\x00\x05\x7c" + (70000).to_bytes(8) + b"h" * 70000
    digest = hashlib.md5(b"s" + serialized).hexdigest()
    assert inserted == {"id": 1, "twice": "***", "cut": "cc", "hashed": digest, "emoji": "a"}
    assert updated == {**inserted, "cut": PLACEHOLDER, "hashed": PLACEHOLDER}


def test_a_mask_that_cannot_hide_a_column_lets_no_row_out(slot):
    slot.database.execute(f"{CARDS} INSERT INTO cards VALUES (1, 'Ann', 1234)")
    with pytest.raises(psycopg.Error, match=r"public\.cards\.pin, but only text can be masked"):
        slot.json({"column.mask.with.4.chars": ".*pin"})


def test_a_key_that_the_log_lacks_is_refused_until_the_identity_is_set(database, relay):
    database.execute(CARDS)
    relay.config["message.key.columns"] = " public.cards : holder , pin ; "
    assert_run_stops(relay, NEEDS_A_PERSON, "ALTER TABLE public.cards REPLICA IDENTITY FULL")
    relay.config["replica.identity.autoset.values"] = "public.c.*:full"
    assert_run_stops(relay, NEEDS_A_PERSON, "must be owner")
    database.execute("ALTER TABLE cards OWNER TO rowcast")
    catch_up(relay)
    database.execute("INSERT INTO cards VALUES (1, 'Ann', 7); DELETE FROM cards")
    assert [record.key for record in catch_up(relay)] == [{"holder": "Ann", "pin": 7}] * 3


def test_identities_are_set_once_and_only_on_captured_tables(database, relay):
    database.execute("""
        CREATE TABLE "a; b" (n int NOT NULL); CREATE UNIQUE INDEX "By N" ON "a; b" (n);
        CREATE TABLE other (n int); ALTER TABLE "a; b" OWNER TO rowcast;
    """)
    relay.config["table.exclude.list"] = "public.other"
    relay.config["replica.identity.autoset.values"] = 'public.a.*:INDEX "By N", .*other:FULL'
    assert "ALTER TABLE" in relay.catch_up("--output", "-").stderr
    assert "ALTER TABLE" not in relay.catch_up("--output", "-").stderr
    kinds = "SELECT relreplident FROM pg_class WHERE relname IN ('a; b', 'other') ORDER BY relname"
    assert database.query(kinds) == [("i",), ("d",)]

    relay.config["replica.identity.autoset.values"] = "public.a.*:INDEX x; DROP TABLE other"
    assert_run_stops(relay, BAD_CONFIG, "replica.identity.autoset.values")
    assert len(database.query(kinds)) == 2


def test_a_change_of_a_hidden_key_is_a_change(slot):
    slot.database.execute(f"""
        {CARDS} ALTER TABLE cards REPLICA IDENTITY FULL;
        INSERT INTO cards VALUES (1); UPDATE cards SET id = 1; UPDATE cards SET id = 2;
    """)
    options = {"skip.messages.without.change": True, "column.exclude.list": ".*id"}
    assert operations(slot.json(options)) == ["c", "d", "tombstone", "c"]


def test_an_update_is_not_skipped_for_equalling_filler(database, relay):
    database.execute("""
        CREATE TABLE notes (id int PRIMARY KEY, edition int NOT NULL, body text);
        CREATE UNIQUE INDEX editions ON notes (id, edition);
        ALTER TABLE notes REPLICA IDENTITY USING INDEX editions;
        INSERT INTO notes VALUES (1, 1, 'text');
    """)
    relay.config |= {"skip.messages.without.change": True, "column.exclude.list": ".*edition"}
    catch_up(relay)
    database.execute("UPDATE notes SET body = NULL, edition = 2")
    assert rows(catch_up(relay)) == [{"id": 1, "body": None}]


def test_a_misspelt_key_column_is_reported(database, relay):
    database.execute(f"{CARDS} CREATE TABLE others (holdr text)")
    relay.config["message.key.columns"] = "public.cards:id,holdr"
    log = relay.catch_up("--output", "-").stderr
    assert '"holdr" matches no column of its tables' in log
    assert '"id"' not in log


def test_dead_letters_among_avro_frames_can_be_shown_readable(database, relay):
    relay.config |= {"errors.tolerance": "all", "errors.deadletterqueue.topic.name": "dead"}
    catch_up(relay)
    database.execute("CREATE TABLE gauges AS SELECT unnest('{NaN,1.5}'::numeric(4,1)[]) n")
    frames = relay.catch_up("--output", "-").stdout
    dead, live = as_records(json_lines(cat("rowcast-pg", frames, "--readable")))
    assert (dead.topic, live.value["after"]["n"]) == ("dead", 1.5)


def test_the_old_property_for_truncates_joins_skipped_operations(database, relay):
    relay.config |= {"truncate.handling.mode": "include", "skipped.operations": "c,t"}
    catch_up(relay)
    database.execute(f"{CARDS} INSERT INTO cards VALUES (1); TRUNCATE cards")
    assert operations(catch_up(relay)) == ["t"]
