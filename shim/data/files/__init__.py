"""The files that a statement reads: how it reads them, which columns it uses, and what they hold as text."""
