"""The checks, each of which judges one answer."""
