"""HDFS and YARN over their HTTP APIs, so that no step needs a JVM."""
