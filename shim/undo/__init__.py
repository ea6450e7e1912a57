"""Keep a copy of what an agent's call destroys, and put it back."""
