"""Errors and advice that keep the arguments they name as data, so that a command can word them."""

import re
import reprlib
from collections.abc import Callable
from typing import Any, NamedTuple, Self


class Option(NamedTuple):
    """An argument that a message names, perhaps with a value to give it."""

    name: str
    value: Any = ...

    def __str__(self) -> str:
        return self.name if self.value is ... else f"{self.name}={self.value!r}"


class Message(str):
    """Text made of strings, options and other messages. As a string, it is worded for Python.

    >>> advice = Message("pass ", Option("header", True))
    >>> advice, advice.worded(lambda option: f"--{option.name}")
    ('pass header=True', 'pass --header')
    """

    parts: tuple[str | Option, ...]

    def __new__(cls, *parts: str | Option) -> Self:
        message = super().__new__(cls, "".join(map(str, parts)))
        message.parts = tuple(piece for part in parts for piece in getattr(part, "parts", [part]))
        return message

    @classmethod
    def of(cls, template: str, *parts: str | Option) -> Self:
        """The template, with a part in place of each {}. A user's text must be among the parts.

        >>> Message.of("pass {} or {}", Option("header", True), Option("header", False))
        'pass header=True or header=False'
        """
        pieces = zip(template.split("{}"), [*parts, ""], strict=True)
        return cls(*(piece for pair in pieces for piece in pair))

    def worded(self, spell: Callable[[Option], str]) -> str:
        """The text, with each option spelled by this function."""
        return "".join(spell(part) if isinstance(part, Option) else part for part in self.parts)


class InputError(Exception):
    """Input that is refused. A message that starts with an Option blames that argument.

    `argument` is then its name, and `value` is the part of it that is at fault.

    >>> error = InvalidValue.of("among[3]", -1, "it must be at least 0")
    >>> error, error.argument, error.value
    (InvalidValue('among[3] is -1; it must be at least 0'), 'among', -1)
    """

    argument: str | None = None

    def __init__(self, *parts: str | Option, value: Any = None) -> None:
        self.message, self.value = Message(*parts), value
        super().__init__(self.message)
        if isinstance(first := next(filter(None, self.message.parts), None), Option):
            self.argument = re.split(r"[\[(]", first.name)[0]
            self.value = value if first.value is ... else first.value

    @classmethod
    def of(cls, place: str, value: Any, *requirement: str | Option) -> Self:
        """The error for an argument, or a place in one, whose value does not meet a requirement."""
        return cls(Option(place), f" is {shown(value)}; ", *requirement, value=value)


class InvalidValue(InputError, ValueError):
    """Input of the right type that is not allowed."""


class InvalidType(InputError, TypeError):
    """Input of the wrong type."""


def shown(value: Any) -> str:
    """A short form of a user's value, for a message."""
    try:
        return reprlib.repr(value)
    except ValueError:  # Python will not print an integer of thousands of digits
        return "a very long number"


def one_line(value: object) -> str:
    r"""A user's label or name, with escapes for the characters that cannot be printed.

    >>> print(one_line("\x1b[2Jred\nwine"))
    \x1b[2Jred\nwine
    """
    if (text := str(value)).isprintable():
        return text
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
