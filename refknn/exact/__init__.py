"""Exact arithmetic that the standard library lacks. Nothing here knows of neighbours."""
