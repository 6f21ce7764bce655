"""The rows of the table. Each is a function of a Bench that reports its figures to it."""
