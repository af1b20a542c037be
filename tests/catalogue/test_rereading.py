"""A file whose bytes turn out not to be the recorded ones."""

import os
import shutil

from lookalike.store import files
from tests.pictures import counts, write


def test_a_file_marked_as_changed_is_read_again(library, photos):
    write(photos / "a.bmp", 1)
    library.index([photos])
    new = shutil.copytree(photos, photos.with_name("new"))
    shutil.rmtree(photos)
    before = (new / "a.bmp").stat()
    os.utime(write(new / "a.bmp", 2), ns=(before.st_atime_ns, before.st_mtime_ns))
    library.relink(photos, new)
    with library._catalogue.writing() as db:
        files.mark_changed(db, [file.id for file in files.select(db, "1")])
    assert counts(library.index()) == {"changed": 1, "extracted": 1}
    assert counts(library.index()) == {"unchanged": 1}
