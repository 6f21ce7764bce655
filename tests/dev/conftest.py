import shutil
import subprocess
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def clone():
    """Copies what a clone would hold if everything were committed."""

    def copy_to(target):
        git = ["git", "-c", f"safe.directory={CHECKOUT}", "-C", CHECKOUT]
        listing = subprocess.check_output([*git, "ls-files", "-zco", "--exclude-standard"])
        for name in listing.decode().split("\0"):
            if (CHECKOUT / name).is_file():
                (target / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(CHECKOUT / name, target / name)
        return target

    return copy_to
