"""Every known difference from Debezium. The tests run this list, and the docs print it."""

from differential.known import defaults, mysql, postgres, transforms

# By the name of their table on the page.
DIFFERENCES = {
    "defaults": [*defaults.OTHER_DEFAULTS, *transforms.DEFAULTS],
    "postgres_values": postgres.VALUES,
    "postgres_records": postgres.RECORDS,
    "masks": postgres.MASKS,
    "transforms": transforms.OTHERS,
    "mysql": mysql.ROWS,
    "schema_changes": mysql.SCHEMA_CHANGES,
}
