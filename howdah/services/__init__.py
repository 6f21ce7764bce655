"""One module for each service: its daemons, ports and files."""
