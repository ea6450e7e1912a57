"""Scripts: how they arrive, how they split, and what a call will run."""
