"""What the user asked for: the inventory, roles and sizing."""
