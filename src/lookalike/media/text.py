"""Text from bytes whose encoding is not stated."""

# Rarer ones are left out, as each makes it likelier that a short text is misread.
ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp874"),
    *("iso8859-2", "koi8-r", "cp932", "euc-jp", "gb18030", "big5", "cp949"),
)


def decode(data: bytes, words: bytes | None = None) -> str:
    """The text of bytes in Unicode or a common older encoding, with U+FFFD for any that fail.

    The encoding is judged by `words`, if only that part of them is in a language.
    """
    import chardet

    words = words or data
    # It takes no limit of 0, and names no encoding for binary data.
    found = chardet.detect(words, include_encodings=ENCODINGS, max_bytes=len(words) + 1)
    return data.decode(found["encoding"] or "utf-8", "replace")
