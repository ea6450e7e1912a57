"""A query as a tree, built on the engine's own parser, with its views and common table expressions written out."""
