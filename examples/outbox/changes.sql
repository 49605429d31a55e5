BEGIN;
INSERT INTO orders VALUES (7, 'placed');
INSERT INTO outbox VALUES (DEFAULT, 'order', '7', 'OrderPlaced', '{"total": 19.99}');
INSERT INTO outbox VALUES (DEFAULT, 'customer', 'ada', 'PointsEarned', '{"points": 20}');
DELETE FROM outbox;
COMMIT;

BEGIN;
UPDATE orders SET state = 'cancelled' WHERE id = 7;
INSERT INTO outbox VALUES (DEFAULT, 'order', '7', 'OrderCancelled', '{}');
ROLLBACK;

BEGIN;
UPDATE orders SET state = 'shipped' WHERE id = 7;
INSERT INTO outbox VALUES (DEFAULT, 'order', '7', 'OrderShipped', '{"by": "sea"}');
DELETE FROM outbox;
COMMIT;
