CREATE TABLE customers (id int PRIMARY KEY, name text NOT NULL, joined date);

CREATE TABLE orders (
    id int PRIMARY KEY,
    customer int NOT NULL REFERENCES customers,
    total numeric(10,2) NOT NULL,
    shipped timestamptz
);

-- Updates and deletes of orders then carry the whole old row.
ALTER TABLE orders REPLICA IDENTITY FULL;
