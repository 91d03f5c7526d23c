"""Figures for print. They are plain Matplotlib figures, which pyplot never hears of."""
