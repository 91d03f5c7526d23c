"""A run in words, tables, records and pictures."""
