"""The library's errors and advice, with each option that they name spelled as a flag."""

import shlex
from collections.abc import Callable

from refknn.inputs.errors import InputError, Message, Option

# Any other name is its own flag, with hyphens for underscores.
_NAMES = {
    "k": "-k",
    "ks": "-k",
    "n_neighbors": "-k",
    "p": "-p",
    "n_estimators": "--members",
    "random_state": "--seed",
    "points": "POINTS",
    "queries": "QUERIES",
    "indices": "INDICES",
    "X": "the table of features",
    "y": "the label column",
}
_SETTINGS = {
    "queries=None": "self as QUERIES",
    "label=None": "refknn search",
    "closed=None": "--either-boundary",
}


def flag(option: Option) -> str:
    """What to type for an option. A place in the data, such as points[3], stays as it is.

    >>> flag(Option("header", False)), flag(Option("ignore", [0, "body mass"]))
    ('--no-header', "--ignore '0,body mass'")
    """
    if str(option) in _SETTINGS or not option.name.isidentifier():
        return _SETTINGS.get(str(option), str(option))
    name, value = _NAMES.get(option.name, "--" + option.name.replace("_", "-")), option.value
    if value is ... or value is True:
        return name
    if value is False:
        return "--no" + name[1:]
    text = ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    return name + ("=" if text.startswith("-") else " ") + shlex.quote(text)


def worded(message: str | Exception, spell: Callable[[Option], str] = flag) -> str:
    """A message or an error as the command prints it. Only its Options change.

    >>> worded(Message("random_state.csv needs ", Option("random_state", 7)))
    'random_state.csv needs --seed 7'
    """
    text = message.message if isinstance(message, InputError) else message
    return text.worded(spell) if isinstance(text, Message) else str(text)
