"""`--output DIR`."""
