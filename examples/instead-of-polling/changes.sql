INSERT INTO accounts VALUES (3, 'Cy', 30);
UPDATE accounts SET points = 11 WHERE id = 1;
DELETE FROM accounts WHERE id = 2;
UPDATE accounts SET id = 4 WHERE id = 3;
