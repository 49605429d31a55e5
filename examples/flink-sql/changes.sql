INSERT INTO payments VALUES (3, 'north', 999999999.999, 1200.99), (4, 'west', 5, 0.10);
UPDATE payments SET amount = -7.5 WHERE id = 1;
UPDATE payments SET shop = 'south', fee = 0.05 WHERE id = 3;
ALTER TABLE payments ADD receipt serial;
DELETE FROM payments WHERE id IN (2, 4);
INSERT INTO payments VALUES (5, 'north', 0.001, -0.25);
UPDATE payments SET id = 6 WHERE id = 5;
