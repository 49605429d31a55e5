"""Tables that are read beside the stream, on each kind of database."""
