\echo Use "CREATE EXTENSION rowcast" to load this file. \quit

-- Whoever owned the schema could put other functions in the place of these.
ALTER SCHEMA rowcast OWNER TO CURRENT_USER;

-- Only rowcast-pg calls these. Each needs REPLICATION, and reads with its caller's own rights.
GRANT USAGE ON SCHEMA rowcast TO PUBLIC;

-- The tables that a config captures, under the names that their events have.
CREATE FUNCTION rowcast.tables(config text) RETURNS TABLE (id oid, schema text, name text)
    AS 'MODULE_PATHNAME', 'rowcast_tables' LANGUAGE c STRICT;

-- Takes ACCESS SHARE, for which a grant on any column is enough. Gives the number of blocks, or
-- NULL if the table is gone.
CREATE FUNCTION rowcast.hold(id oid) RETURNS bigint
    AS 'MODULE_PATHNAME', 'rowcast_hold' LANGUAGE c STRICT;

-- Messages of frames for a range of blocks, or for a SELECT. A NULL bound is the table's end.
CREATE FUNCTION rowcast.rows(config text, id oid, lsn pg_lsn, first_block bigint, end_block bigint,
                             statement text) RETURNS SETOF bytea
    AS 'MODULE_PATHNAME', 'rowcast_rows' LANGUAGE c;
