"""What `status`, `doctor` and `logs` read on a host. Nothing here changes anything."""
