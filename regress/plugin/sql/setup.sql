-- Runs before each other script, in that script's own database.
SELECT FROM pg_create_logical_replication_slot(current_database(), 'rowcast');

-- The records that wait in the slot. Clocks and positions vary, so scripts leave them out.
CREATE FUNCTION records(VARIADIC options text[] DEFAULT '{}')
RETURNS TABLE (topic text, key json, op text, before json, after json, headers json, value json)
LANGUAGE sql AS $$
    SELECT line->>'topic', line->'key', line->'value'->>'op', line->'value'->'before',
           line->'value'->'after', line->'headers', line->'value'
    FROM pg_logical_slot_peek_changes(current_database(), NULL, NULL,
                                      VARIADIC '{format,json,topic.prefix,shop}' || options),
         CAST(data AS json) AS line
$$;

CREATE PROCEDURE forget() LANGUAGE sql AS $$
    SELECT pg_replication_slot_advance(current_database(), pg_current_wal_lsn())
$$;
