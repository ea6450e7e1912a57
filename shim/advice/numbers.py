"""Now in `shim.values.numbers`."""

from shim.values.numbers import Notation, Shape, notation_of, shape_of

__all__ = ["Notation", "Shape", "notation_of", "shape_of"]
