"""The pages of the manual that `make docs` writes from the tests' data and from real runs."""
