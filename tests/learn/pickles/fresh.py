"""Opening pickles in a process that has imported nothing yet."""

import os
import subprocess
import sys

from tests.learn.pickles.objects import FOLDER


def open_in_a_fresh_process(content, *flags):
    """The names of the objects that answer as they did, when `pickle.loads` is the first call."""
    code = (
        "import pickle, sys; saved = pickle.loads(sys.stdin.buffer.read())\n"
        "from tests.learn.pickles.objects import answers\n"
        "print(*[name for name, (x, said) in saved.items() if answers(x) == said], sep='\\n')"
    )
    environment = os.environ | {"PYTHONPATH": str(FOLDER.parents[2])}
    command = [sys.executable, *flags, "-c", code]
    return subprocess.check_output(command, input=content, env=environment).decode().splitlines()
