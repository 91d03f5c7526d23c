"""The seven-criterion decision table: attacks, timing and ranks."""
