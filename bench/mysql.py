"""The benchmark on MySQL."""

import contextlib
import functools

from bench import snapshots
from bench.contender import Contender, Drain, time_command
from bench.counting import count_lines
from bench.pipelines import Pipelines
from bench.scene import Scene, Workload
from harness.mysql import MySql
from harness.mysql_database import MySqlDatabase
from harness.properties import Properties

_TABLE = "shop.orders"

_CREATE = f"""
    CREATE DATABASE shop;
    CREATE TABLE {_TABLE} (
        id bigint PRIMARY KEY, customer int NOT NULL, reference char(36) NOT NULL,
        status varchar(16) NOT NULL, total decimal(12,2) NOT NULL, weight double,
        paid bool NOT NULL, placed timestamp(6) NOT NULL, due date, note text)
"""

_INSERT = f"""
    INSERT INTO {_TABLE}
    WITH RECURSIVE numbers (n) AS (SELECT %s UNION ALL SELECT n + 1 FROM numbers WHERE n < %s)
    SELECT n, n * 7919 MOD 100000, BIN_TO_UUID(UNHEX(MD5(n))),
           ELT(n MOD 3 + 1, 'new', 'paid', 'shipped'), n * 37 MOD 1000000 / 100, n MOD 9973 / 7e0,
           n MOD 2 = 0, TIMESTAMP '2031-01-01 00:00:00' + INTERVAL n * 1000123 MICROSECOND,
           DATE '2031-01-01' + INTERVAL n MOD 365 DAY,
           IF(n MOD 10 > 0, CONCAT('leave at door ', MD5(n)), NULL)
    FROM numbers
"""

_SETTINGS: Properties = {"innodb_buffer_pool_size": "2G", "innodb_redo_log_capacity": "1G"}


def set_scene(cleanup: contextlib.ExitStack, workload: Workload) -> Scene:
    database = cleanup.enter_context(MySql(_SETTINGS)).database()
    database.execute(_CREATE)
    # Records are counted, and the DDL of the marker table would add to them.
    settings: Properties = {
        "include.schema.changes": False,
        "table.include.list": snapshots.table_list(_TABLE, workload),
    }
    pipelines = Pipelines(database, _TABLE, cleanup, workload, settings)
    contenders = [
        Contender("mysqlbinlog", functools.partial(_mysqlbinlog, database)),
        Contender("rowcast-stdout-avro", pipelines.rowcast_to_standard_output, ("mysqlbinlog",), 4),
        *pipelines.into_kafka(target_ratio=10),
    ]
    if workload.is_snapshot:
        floor = Contender("mysql-quick", lambda _: _select(database))
        contenders = snapshots.contenders(pipelines, workload, floor)
    version = f"MySQL {database.value('SELECT version()')}"
    return Scene(version, contenders, functools.partial(_write_rows, database))


def _write_rows(database: MySqlDatabase, workload: Workload, rows: int) -> None:
    step = workload.rows_per_transaction
    with database.connect() as connection, connection.cursor() as cursor:
        cursor.execute("SET sql_log_bin = %s", (not workload.is_snapshot,))
        for first in range(1, rows + 1, step):
            cursor.execute(_INSERT, (first, min(first + step - 1, rows)))
        for table, query in snapshots.small_tables(_TABLE, workload, rows):
            cursor.execute(f"CREATE TABLE {table} LIKE {_TABLE}")
            cursor.execute(f"INSERT INTO {table} {query}")
        # Or InnoDB would write its dirty pages while the first contenders run.
        cursor.execute(f"FLUSH LOCAL TABLES {_TABLE} FOR EXPORT")


def _mysqlbinlog(database: MySqlDatabase, _name: str) -> Drain:
    command = database.mysqlbinlog_command(database.log_end())
    insert = f"### INSERT INTO `{_TABLE.replace('.', '`.`')}`".encode()
    return lambda _: time_command(command, database.env, lambda file: count_lines(file, insert))


def _select(database: MySqlDatabase) -> Drain:
    options = ["--quick", "--batch", "--skip-column-names", f"--execute=SELECT * FROM {_TABLE}"]
    command = [*database.client_command(database.flavor.client), *options]
    return lambda _: time_command(command, database.env, lambda file: count_lines(file, b""))
