"""Scanpaths as the truth: each observer's fixations in their order, with their durations.

A model gives scanpaths, or maps from which they are made. A score is the mean over an image's pairs of a human
scanpath and a predicted one. Coordinates are pixels of the truth, and durations are milliseconds.
"""
