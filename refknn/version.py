"""The version, which the build and the command both read from here."""

__version__ = "0.3.0"
