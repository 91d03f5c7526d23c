"""Measures of a saliency map against a region: an object's mask, or where people look most.

A map is scaled to p in 0..1 as its protocol says, and the mask g is boolean. A curve has 256 entries, and
entry t selects the pixels whose level floor(255·p) is at least t, so entry 0 selects every pixel.
A ratio whose denominator is 0 is 0.
"""
