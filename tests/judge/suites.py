"""What these tests share."""

import os
from functools import cache

from refknn import testing

IS_LONG = os.environ.get("REFKNN_PROFILE") == "long"


@cache
def suite(**options):
    """The cases, made once."""
    return testing.cases(**options)
