"""Saliency maps against object masks."""
