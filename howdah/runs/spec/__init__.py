"""What a job is, whichever way the user named it."""

from howdah.runs.spec.model import Job, Step, check_java
from howdah.runs.spec.naming import bundled, resolve
from howdah.runs.spec.shipping import Shipped, launcher_files, shipped_files

__all__ = [
    "Job",
    "Shipped",
    "Step",
    "bundled",
    "check_java",
    "launcher_files",
    "resolve",
    "shipped_files",
]
