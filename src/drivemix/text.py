"""Bytes to text, for files that were saved in Unicode or in the Western code page of Windows."""

# Left to choose among all code pages, detection takes a lone "°C" for a Korean or Chinese letter.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "latin_1"]


def encoding_of(data: bytes) -> str:
    from charset_normalizer import from_bytes

    match = from_bytes(data, cp_isolation=_ENCODINGS, threshold=1.0, preemptive_behaviour=False)
    best = match.best()
    return best.encoding if best else "latin_1"


def decode_text(data: bytes) -> str:
    return data.decode(encoding_of(data), "replace").removeprefix("\ufeff")


def printable(text: str) -> str:
    """Keep a name from a file from sending control codes to a terminal."""
    return "".join(sign if sign.isprintable() else " " for sign in text)
