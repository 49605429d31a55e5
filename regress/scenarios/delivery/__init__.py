"""What reaches Kafka through failures and takeovers, from each kind of database."""
