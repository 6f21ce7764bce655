"""Where things are on the controlling machine."""

import os
from pathlib import Path

import platformdirs

PACKAGE = Path(__file__).parent


def home() -> Path:
    """The local cluster and the list of known clusters."""
    return Path(os.environ.get("HOWDAH_HOME") or platformdirs.user_data_dir("howdah")).absolute()


def cache() -> Path:
    """Downloads, and whatever else can be made again."""
    return Path(os.environ.get("HOWDAH_CACHE") or platformdirs.user_cache_dir("howdah")).absolute()


def bundled(folder: str) -> Path:
    """`templates` or `jobs`: inside the package in a wheel, beside it in a checkout."""
    installed = PACKAGE / folder
    return installed if installed.is_dir() else PACKAGE.parent / folder
