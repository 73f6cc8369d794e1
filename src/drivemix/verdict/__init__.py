"""How a test's sums are judged. Training calibrates with the same functions."""
