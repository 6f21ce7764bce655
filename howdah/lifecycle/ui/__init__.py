"""The cluster's web pages on this machine's loopback, through one link."""
