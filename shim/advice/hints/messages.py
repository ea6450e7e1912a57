"""Its old name."""

from shim.advice.short_errors import shorten as shorten
