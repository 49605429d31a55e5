CREATE TABLE customers (id int PRIMARY KEY, name text NOT NULL, joined date);

CREATE TABLE orders (
    id int PRIMARY KEY,
    customer int NOT NULL REFERENCES customers (id),
    total decimal(10,2) NOT NULL,
    shipped timestamp NULL
);
