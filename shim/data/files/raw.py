"""The bytes of a file, for what the engine does not say of it."""

MOST_BYTES_IN_PYTHON = 64 << 20


def first_bytes(path: str, count: int = MOST_BYTES_IN_PYTHON) -> bytes:
    """Empty where only the engine can unpack it. Show none of it unless the engine has been allowed to read it."""
    try:
        if not path.endswith((".gz", ".zst")):
            with open(path, "rb") as file:
                return file.read(count)
        import gzip

        with gzip.open(path) as packed:
            return packed.read(count)
    except Exception:  # gzip alone has three kinds of error, and the engine will name the cause
        return b""
