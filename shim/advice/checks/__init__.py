"""Checks: notes on a statement that succeeded, where the data shows that its answer is wrong."""
