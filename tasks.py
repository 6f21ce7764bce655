"""Howdah's tasks, and those for working on Howdah. `./inv --list` shows them."""

from howdah.cli.program import namespace

ns = namespace()

from dev import project_tasks  # noqa: E402  After namespace(), which turns .pyc files back on.

for task in project_tasks.TASKS:
    ns.add_task(task)
