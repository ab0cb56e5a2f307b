"""Mistakes, and harmless changes, in the implementations of `subjects`. All are model-written."""

from tests.testing.mutants import kinds, large, metrics, small

GROUPS = {
    "one thing wrong": small,
    "metrics and storage": metrics,
    "two things at once": large,
    "many points of one kind": kinds,
}
MUTANTS = [mutant for group in GROUPS.values() for mutant in group.MUTANTS]
CORRECT = [variant for group in GROUPS.values() for variant in group.CORRECT]
