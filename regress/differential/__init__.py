"""One SQL script and one config go to Debezium and to Rowcast, and the topics must be equal."""
