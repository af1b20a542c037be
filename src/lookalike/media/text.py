"""Text from bytes whose encoding is not stated."""

# Each with the fewest bytes that tell it from Western text. Among all of them, the four bytes of
# "Köln" pass for two Chinese characters. Latin-1's letters are part of cp1252.
ENCODINGS = {
    **dict.fromkeys(("ascii", "utf_8", "utf_16", "utf_32", "cp1252"), 0),
    **dict.fromkeys(("utf_16_le", "utf_16_be", "cp1251", "cp932"), 100),
    **dict.fromkeys(("cp1253", "cp1255", "cp1256", "gb18030", "big5", "cp949"), 256),
}


def decode(data: bytes) -> str:
    """The text of bytes in Unicode or a common older encoding. It is empty if they fit none."""
    from charset_normalizer import from_bytes

    encodings = [name for name, fewest in ENCODINGS.items() if len(data) >= fewest]
    # With no threshold, as a caption may be all symbols. The matches come best first.
    matches = from_bytes(data, cp_isolation=encodings, threshold=1e9, preemptive_behaviour=False)
    # The scores count accents as noise: alone, they make "20°C" "20Â°C", and "déjà" Cyrillic.
    noise = min((match.chaos for match in matches), default=0) + 0.1
    preferred = [match for match in matches if "utf_8" in match.could_be_from_charset]
    preferred += [m for m in matches if "cp1252" in m.could_be_from_charset and m.chaos <= noise]
    return str([*preferred, *matches, ""][0])
