"""Measures that need contours, parts or the photo. Their modules load only when they are asked for."""
