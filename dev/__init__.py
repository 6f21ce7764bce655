"""Tools for working on Howdah itself. They are not installed with it."""
