"""Hadoop and Spark clusters over SSH, and the jobs that run on them."""
