"""A mutation tester: `python -m tests.mutation --help`. It needs fork, so not Windows."""
