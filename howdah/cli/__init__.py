"""Tasks and display: the only code that prints."""
