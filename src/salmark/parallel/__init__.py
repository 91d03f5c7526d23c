"""Chunks of work, on local processes or a cluster."""
