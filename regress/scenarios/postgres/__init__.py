"""Scenarios that need PostgreSQL in particular."""
