"""Hadoop, Spark and Java: lock, download, assemble, cache."""
