\pset format unaligned
\pset tuples_only on
\set SHOW_CONTEXT never
-- Options are checked even when the slot is empty, and all mistakes come together.
SELECT op FROM records('decimal.handling.mod', 'string', 'tombstones.on.delete', 'maybe');
SELECT op FROM records('table.include.list', 'a', 'table.exclude.list', 'b');
SELECT op FROM records('table.whitelist', 'a', 'table.include.list', 'b');
SELECT op FROM records('database.password', 'secret');
SELECT op FROM records('transforms', 'unwrap');

-- Avro is binary, so it needs the binary functions.
SELECT data FROM pg_logical_slot_peek_changes(current_database(), NULL, NULL);

-- Letter case and Debezium's older names are understood.
CREATE TABLE kept AS SELECT 1.5 AS n;
CREATE TABLE other AS SELECT 2.5 AS n;
SELECT after FROM records('Table.Whitelist', 'public.kept', 'DECIMAL.HANDLING.MODE', 'String');
