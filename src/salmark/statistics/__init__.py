"""Per-image scores to intervals and tests. NaN marks a sample without a score, and None a missing figure."""
