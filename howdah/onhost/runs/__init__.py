"""What runs on the gateway host to move data and to drive jobs."""
