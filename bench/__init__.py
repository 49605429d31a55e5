"""Measures Rowcast beside what it replaces, on one machine in one run."""
