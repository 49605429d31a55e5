\pset format unaligned
\pset tuples_only on
CREATE SCHEMA staff;
CREATE TABLE staff.people (id int PRIMARY KEY, name text, pay int);
CREATE TABLE orders (id int PRIMARY KEY);
CREATE TABLE orders_old (id int PRIMARY KEY);
INSERT INTO staff.people VALUES (1, 'Ada', 90);
INSERT INTO orders VALUES (2);
INSERT INTO orders_old VALUES (3);

-- A pattern matches the whole name, in any letter case.
SELECT topic FROM records('table.include.list', 'PUBLIC.orders');
SELECT topic FROM records('table.include.list', 'public\.orders.*');
SELECT topic FROM records('table.exclude.list', '.*_old, staff.people');
SELECT topic FROM records('schema.include.list', 'staff');
SELECT topic FROM records('schema.exclude.list', 'staff', 'topic.delimiter', '-');

-- The key stays whole.
SELECT key, after FROM records('column.exclude.list', '.*\.(id|pay)') LIMIT 1;
SELECT key, after FROM records('column.include.list', 'staff.people.pay') LIMIT 1;
