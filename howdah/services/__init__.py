"""What each host should have: pure functions of the inventory, the roster and the host's facts."""
