"""What some tests need beyond the project's own install. Without it they skip, and in CI they fail."""

import os
import shutil
from importlib.util import find_spec

import pytest

REQUIRE_ALL = "TONGUEREENACT_REQUIRE_TOOLS"


def program(*names):
    """The first of these on the PATH."""
    return next(filter(None, map(shutil.which, names)), None) or _lacking(f"{names[0]} is not on the PATH")


def packages(*names):
    """May be called as a test module loads."""
    for name in names:
        if not find_spec(name):
            _lacking(f"the package {name} is not installed")


def _lacking(reason):
    if os.environ.get(REQUIRE_ALL):
        pytest.fail(f"{reason}, and {REQUIRE_ALL} is set")
    pytest.skip(reason, allow_module_level=True)
