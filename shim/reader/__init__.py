"""Who reads the output: the agents we know, what the system shows, and the verdict."""
