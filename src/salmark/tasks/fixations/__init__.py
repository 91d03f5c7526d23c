"""Measures of a saliency map against eye fixations.

Points are 0-based (x, y), and floor gives their pixel. Nothing is random: where the MIT benchmark's code
draws samples or adds noise, the score is the exact expectation. A constant map scores as in pysaliency.
"""
