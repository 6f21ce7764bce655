"""Finds causes and names cures. `consultation` looks, and each check is a pure function of a Case."""
