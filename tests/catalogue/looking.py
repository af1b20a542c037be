from pathlib import Path


def hits(library):
    return library.search(color="red", limit=100)


def passing(library, make):
    """The stems of the files that pass the condition `make(db)`."""
    with library._catalogue.reading() as db:
        condition = make(db)
        rows = db.execute(
            f"SELECT path FROM item JOIN file USING (content) WHERE {condition.sql}",
            condition.parameters,
        )
        return {Path(path.decode()).stem for (path,) in rows}


def said(library):
    """The tags and columns of each file that has any."""
    return {h.path.name: (h.tags, h.columns) for h in hits(library) if h.tags or h.columns}


def worded(library, words):
    return {hit.path.name for hit in library.search(words=words)}
