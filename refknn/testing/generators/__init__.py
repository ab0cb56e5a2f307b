"""Seeded points and histories. Nothing here knows how an answer is checked."""
