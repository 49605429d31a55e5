"""TLS, logins and rights."""
