"""Bytes to text, for files that were saved in Unicode or in the Western code page of Windows."""

# Left to rank all code pages, detection takes a lone "°C" for a Korean or Chinese letter. So it
# only says which of these fit, and the first is taken.
_NARROW = ["utf_8", "cp1252", "latin_1"]
_WIDE = ["utf_32", "utf_16", "utf_16_le", "utf_16_be"]


def encoding_of(data: bytes) -> str:
    from charset_normalizer import from_bytes

    wide = data.startswith((b"\xff\xfe", b"\xfe\xff")) or data[:4].count(0) >= 2
    tried = _WIDE if wide else _NARROW
    matches = from_bytes(data, cp_isolation=tried, threshold=1e9, preemptive_behaviour=False)
    fitting = [name for match in matches for name in match.could_be_from_charset]
    return next((name for name in (fitting if wide else tried) if name in fitting), "latin_1")


def decode_text(data: bytes) -> str:
    return data.decode(encoding_of(data), "replace").removeprefix("\ufeff")
