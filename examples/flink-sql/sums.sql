SET 'sql-client.execution.result-mode' = 'tableau';

-- A row may come twice: after a crash, or when DDL rewrites the table. With this and a primary key,
-- Flink counts it once.
SET 'table.exec.source.cdc-events-duplicate' = 'true';

CREATE TABLE from_json (
    id INT PRIMARY KEY NOT ENFORCED,
    shop STRING,
    amount DECIMAL(12, 3), -- Avro's decimals are read with the scale that is declared here
    fee DECIMAL(19, 2)
) WITH (
    'connector' = 'kafka',
    'properties.bootstrap.servers' = '$BOOTSTRAP_SERVERS',
    'topic' = 'json.public.payments',
    'scan.startup.mode' = 'earliest-offset',
    'scan.bounded.mode' = 'latest-offset', -- without this, the sums go on for ever
    'format' = 'debezium-json'
);

CREATE TABLE from_avro WITH (
    'topic' = 'avro.public.payments',
    'format' = 'debezium-avro-confluent',
    'debezium-avro-confluent.url' = '$SCHEMA_REGISTRY_URL'
) LIKE from_json (OVERWRITING OPTIONS);

SELECT shop, SUM(amount) AS amounts, SUM(fee) AS fees FROM from_json GROUP BY shop;
SELECT shop, SUM(amount) AS amounts, SUM(fee) AS fees FROM from_avro GROUP BY shop;
