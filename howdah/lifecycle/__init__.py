"""Plan, apply, start, stop, resize and health."""
