"""`python -m howdah`."""

from howdah.cli.program import main

main()
