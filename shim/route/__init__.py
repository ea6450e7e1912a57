"""Decide where a call runs, and explain it."""
