"""The decision table in words, tables, records and figures."""
