"""The former name of `rules`."""

import shim.advice.files.rules  # noqa: F401
