"""The conformance suite on real libraries. See docs/libraries.md."""
