"""Code that runs on a host: Python 3.8, the standard library and `howdah.errors` only."""
