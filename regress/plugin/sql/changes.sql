\pset format unaligned
\pset tuples_only on
CREATE TABLE pets (id int PRIMARY KEY, name text NOT NULL, age int);
INSERT INTO pets VALUES (1, 'Rex', 3);
UPDATE pets SET age = 4;
DELETE FROM pets;
TRUNCATE pets;
-- A delete logs only the key, so a required column gets a filler. A tombstone follows it.
SELECT topic, key, op, before, after FROM records();
SELECT op FROM records('tombstones.on.delete', 'false');
SELECT op FROM records('skipped.operations', 'u,d');
-- Debezium leaves truncates out.
SELECT op FROM records('defaults', 'debezium', 'tombstones.on.delete', 'false');
CALL forget();

-- A new key is a delete and a create, each with the other's key in a header.
INSERT INTO pets VALUES (1, 'Rex', 3);
UPDATE pets SET id = 2;
SELECT key, op, after, headers FROM records();
CALL forget();

ALTER TABLE pets REPLICA IDENTITY FULL;
UPDATE pets SET age = NULL;
DELETE FROM pets;
SELECT key, op, before, after FROM records();
CALL forget();

-- Without a primary key, the identity's index is the key.
CREATE TABLE seats (hall text NOT NULL, no int NOT NULL, guest text, UNIQUE (hall, no));
ALTER TABLE seats REPLICA IDENTITY USING INDEX seats_hall_no_key;
INSERT INTO seats VALUES ('A', 7, 'Ada');
DELETE FROM seats;
SELECT key, op, before, after FROM records();
CALL forget();

-- Rows arrive under their partitions, so a move is a delete and a create.
CREATE TABLE trips (id int PRIMARY KEY) PARTITION BY RANGE (id);
CREATE TABLE trips_low PARTITION OF trips FOR VALUES FROM (0) TO (10);
CREATE TABLE trips_high PARTITION OF trips DEFAULT;
INSERT INTO trips VALUES (1);
UPDATE trips SET id = 11;
SELECT topic, key, op FROM records();
CALL forget();

-- An upsert shows as what it did.
INSERT INTO pets VALUES (5, 'Tom', 1) ON CONFLICT DO NOTHING;
INSERT INTO pets VALUES (5, 'Kit', 1) ON CONFLICT DO NOTHING;
INSERT INTO pets VALUES (5, 'Kit', 1) ON CONFLICT (id) DO UPDATE SET age = 2;
SELECT op, after FROM records();
