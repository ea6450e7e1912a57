"""Empty, until the start of a call names `rules` and `exam`."""
