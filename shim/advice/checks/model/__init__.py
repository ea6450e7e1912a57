"""A query as the checks see it, built on the engine's own parse tree."""
