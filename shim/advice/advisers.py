"""Now `runner`."""

from shim.advice.runner import Runner as Advisers

__all__ = ["Advisers"]
