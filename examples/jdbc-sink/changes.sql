INSERT INTO orders VALUES
    (4, 'soju', 9999999999.99, '2030-12-31', '09:00:00', '2024-06-30 23:59:59', '2024-07-01 08:59:59');
UPDATE orders SET price = 11000, due = '2024-03-01' WHERE id = 1;
DELETE FROM orders WHERE id = 3;
ALTER TABLE orders ADD quantity int NOT NULL DEFAULT 1;
INSERT INTO orders VALUES (5, 'salt', 1, NULL, NULL, NULL, NULL, 12);
UPDATE orders SET id = 6 WHERE id = 4;
