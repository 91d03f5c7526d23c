"""Models over folders of photos."""
