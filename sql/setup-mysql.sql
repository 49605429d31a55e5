-- Creates the user that Rowcast connects as to MySQL or MariaDB, with the least rights. It is
-- locked until you give it a password:
--
--   mysql -u root -p <setup-mysql.sql
--   mysql> ALTER USER rowcast IDENTIFIED BY 'a password' ACCOUNT UNLOCK;
CREATE USER IF NOT EXISTS rowcast ACCOUNT LOCK;

-- To read the binlog, and to ask where it ends.
GRANT REPLICATION SLAVE ON *.* TO rowcast;
GRANT REPLICATION CLIENT ON *.* TO rowcast;

-- With database.include.list, the next two can name just those databases, as in shop.*

-- To describe tables and read their rows.
GRANT SELECT ON *.* TO rowcast;

-- To hold writers off while a snapshot begins. MariaDB needs it only for several threads.
GRANT LOCK TABLES ON *.* TO rowcast;
