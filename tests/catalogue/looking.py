from tests.pictures import picture


def hits(library, **filters):
    return library.search(like=picture(0), limit=100, **filters)


def said(library):
    """The tags and columns of each file that has any."""
    return {h.path.name: (h.tags, h.columns) for h in hits(library) if h.tags or h.columns}


def worded(library, words):
    return {hit.path.name for hit in library.search(words=words)}
