"""Runs chunks of images on workers, and keeps what comes back."""
