"""Hints: the fix for a statement that failed."""
