INSERT INTO customers VALUES (1, 'Ada', '2024-02-29');
INSERT INTO orders VALUES (100, 1, 19.99, NULL);
UPDATE orders SET total = 24.50, shipped = '2024-03-01 09:30:00' WHERE id = 100;
ALTER TABLE customers ADD email text;
UPDATE customers SET email = 'ada@example.com' WHERE id = 1;
DELETE FROM orders WHERE id = 100;
