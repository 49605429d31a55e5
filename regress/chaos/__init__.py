"""Faults against a running Rowcast, and a check of all that it delivered. See docs/chaos.md."""
