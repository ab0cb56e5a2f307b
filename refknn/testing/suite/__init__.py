"""The conformance suite: making cases, running them and shrinking the failures."""
