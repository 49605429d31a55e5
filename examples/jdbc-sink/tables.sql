CREATE DATABASE replica;
CREATE DATABASE shop;

CREATE TABLE shop.orders (
    id int PRIMARY KEY,
    item varchar(40) NOT NULL,
    price decimal(12,2) NOT NULL,
    due date,
    pickup time,
    placed datetime,
    paid timestamp NULL
);

-- In PostgreSQL the sink makes the tables itself.
CREATE TABLE replica.`flat-shop-orders` LIKE shop.orders;
CREATE TABLE replica.`envelopes-shop-orders` LIKE shop.orders;

-- Seoul had summer time in 1988.
INSERT INTO shop.orders VALUES
    (1, '김치', 12000.50, '2024-02-29', '00:30:00', '2024-01-01 00:00:01', '2024-01-01 00:00:01'),
    (2, 'tea', -0.05, '1969-12-31', '23:59:59', '1988-07-01 08:00:00', '1988-07-01 08:00:00'),
    (3, 'rice', 30, NULL, NULL, NULL, NULL);
