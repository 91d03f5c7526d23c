"""Predicted alpha mattes against true ones."""
