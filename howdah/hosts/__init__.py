"""Reaching hosts: the SSH and local transports, sessions and fan-out."""
