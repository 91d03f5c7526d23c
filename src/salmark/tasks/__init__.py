"""The kinds of truth."""
