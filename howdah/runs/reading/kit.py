"""Makes `jobkit` importable here. It lives among the jobs, so that they run with no Howdah."""

import importlib.util
import sys

from howdah import places

_spec = importlib.util.spec_from_file_location(
    "jobkit", places.bundled("jobs") / "jobkit" / "__init__.py"
)
assert _spec
sys.modules.setdefault("jobkit", importlib.util.module_from_spec(_spec))
