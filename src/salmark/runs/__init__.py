"""A run: how it is planned and scored, its record, storage and merging."""
