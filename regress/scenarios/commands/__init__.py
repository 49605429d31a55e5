"""adopt, peek, drop and load."""
