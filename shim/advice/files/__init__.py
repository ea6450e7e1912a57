"""Proof of what a read made of a file."""
