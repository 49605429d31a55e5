\pset format unaligned
\pset tuples_only on
-- Precise decimals are the base64 of the unscaled value: 1234 is 04D2, -150 is FF6A, 5 is 05.
CREATE TABLE amounts (fixed numeric(6,2), free numeric, cash money);
INSERT INTO amounts VALUES (12.34, 0.005, -1.50);
SELECT after FROM records();
SELECT after FROM records('decimal.handling.mode', 'string');
SELECT after FROM records('decimal.handling.mode', 'double');
CALL forget();

-- One day and one and a half seconds after the epoch.
CREATE TABLE moments (d date, t3 time(3), t6 time, ts3 timestamp(3), ts6 timestamp);
INSERT INTO moments VALUES ('1970-01-02', '00:00:01.5', '00:00:01.5', '1970-01-02 00:00:01.5',
                            '1970-01-02 00:00:01.5');
SELECT mode, after
FROM unnest('{adaptive,adaptive_time_microseconds,connect,microseconds,nanoseconds,isostring}'::text[])
     AS mode, records('time.precision.mode', mode);
CALL forget();

-- Zoned values go as UTC. A month is 30.4375 days, or 2629800 seconds.
CREATE TABLE zoned (at timestamptz, clock timetz, span interval);
INSERT INTO zoned VALUES ('2031-01-01 01:30:00.25+02', '01:30+02', '1 month 1 second');
SELECT after FROM records();
SELECT after->'span' FROM records('interval.handling.mode', 'string');
CALL forget();

CREATE TABLE blobs (raw bytea);
INSERT INTO blobs VALUES ('\xfbff');
SELECT mode, after
FROM unnest('{bytes,base64,base64-url-safe,hex}'::text[]) AS mode,
     records('binary.handling.mode', mode);
CALL forget();

CREATE TABLE texts (padded char(3), escaped text, j json, jb jsonb, id uuid);
INSERT INTO texts VALUES ('a', E'"\\\n\001é', '{"b":1,  "a":2}', '{"b":1,  "a":2}',
                          '0A0B0C0D-0000-4000-8000-00000000FFFF');
SELECT after FROM records();
CALL forget();

-- Any other type is the bytes of its text: (1,2) is 28 31 2c 32 29.
CREATE TYPE pair AS (a int, b int);
CREATE TABLE others (id int, p pair);
INSERT INTO others VALUES (1, (1, 2));
SELECT after FROM records('binary.handling.mode', 'hex');
SELECT after FROM records('include.unknown.datatypes', 'false');
CALL forget();

CREATE TABLE scrolls (id int PRIMARY KEY, body text);
ALTER TABLE scrolls ALTER body SET STORAGE EXTERNAL;
INSERT INTO scrolls VALUES (1, repeat('ink', 9000));
CALL forget();
UPDATE scrolls SET id = id;
SELECT after FROM records();
SELECT after FROM records('unavailable.value.placeholder', 'unchanged');
