"""Scenarios that need MySQL or MariaDB in particular."""
