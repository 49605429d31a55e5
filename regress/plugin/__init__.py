"""The plugin through SQL alone, under pg_regress."""
