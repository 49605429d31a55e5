CREATE DATABASE bank;
CREATE TABLE bank.accounts (id int NOT NULL, owner varchar(40), points int); -- no primary key
INSERT INTO bank.accounts VALUES (1, 'Ada', 10), (2, 'Bo', 20);
