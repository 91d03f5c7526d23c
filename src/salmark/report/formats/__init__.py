"""One renderer for each format. None of them knows what it renders."""
