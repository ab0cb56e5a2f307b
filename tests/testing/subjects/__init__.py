"""Correct implementations, written as users write them. `mutants.py` breaks them."""
