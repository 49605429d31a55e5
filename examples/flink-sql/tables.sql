CREATE TABLE payments (
    id int PRIMARY KEY,
    shop text NOT NULL,
    amount numeric(12,3) NOT NULL,
    fee money NOT NULL
);

-- Flink needs the old row of each update and delete.
ALTER TABLE payments REPLICA IDENTITY FULL;

INSERT INTO payments VALUES (1, 'north', 10.125, 0.30), (2, 'south', 20, 0.45);
