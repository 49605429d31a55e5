"""Carrying a failover slot over to a standby."""

from harness.relay import Relay
from harness.replicas import PostgresStandby
from harness.waiting import wait_until
from scenarios.postgres.slot import Slot
from scenarios.runs import JSON_OUTPUT


def sync_slot(standby: PostgresStandby, relay: Relay) -> None:
    """The standby keeps its copy only once the slot has passed what the standby still holds."""

    def is_kept() -> bool:
        standby.origin.database().query("SELECT pg_log_standby_snapshot()")
        relay.catch_up(*(() if "bootstrap.servers" in relay.config else JSON_OUTPUT))
        standby.await_replay()
        standby.database().query("SELECT pg_sync_replication_slots()")
        return Slot(standby.database(), str(relay.config["slot.name"])).exists()

    wait_until(is_kept, "a lasting copy of the slot")


def fail_over(standby: PostgresStandby) -> None:
    standby.origin.abort()
    standby.promote()
