"""The steady load, which is the same on every kind of database."""

from scenarios.load import assert_counted_in_order, counting_up

__all__ = ["assert_counted_in_order", "counting_up"]
