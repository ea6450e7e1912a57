"""The former home of these two, until the proofs of files import them from shim.query."""

from shim.query.inner_query import query_in, view_parts

__all__ = ["query_in", "view_parts"]
