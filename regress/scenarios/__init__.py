"""Rowcast as its users run it. Tests at this level hold for every kind of database."""
