\echo Use "ALTER EXTENSION rowcast UPDATE" to load this file. \quit

-- Messages of frames for the rows that meet a condition, marked as incremental.
CREATE FUNCTION rowcast.chunk(config text, id oid, condition text) RETURNS SETOF bytea
    AS 'MODULE_PATHNAME', 'rowcast_chunk' LANGUAGE c STRICT;

-- The end of the log, once each transaction that commits before it is visible.
CREATE FUNCTION rowcast.await_commits() RETURNS pg_lsn
    AS 'MODULE_PATHNAME', 'rowcast_await_commits' LANGUAGE c;

-- The end of the log, once a reader of a slot can get there.
CREATE FUNCTION rowcast.flush_log() RETURNS pg_lsn
    AS 'MODULE_PATHNAME', 'rowcast_flush_log' LANGUAGE c;

-- The records of a change that the plugin has handed back, with columns from the table. NULL if the
-- row is gone.
CREATE FUNCTION rowcast.reselect(config text, request bytea) RETURNS bytea
    AS 'MODULE_PATHNAME', 'rowcast_reselect' LANGUAGE c STRICT;
