"""A run of the suite: its options, its loop, shrinking, diagnosis and the verdict."""
