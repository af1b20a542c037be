"""Files that the user named, which are indexed without their neighbours."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from lookalike.errors import UsageError
from lookalike.ingest import disks
from lookalike.ingest.plan import Plan, plan
from lookalike.ingest.scan import MEDIA, Listing, scan_files
from lookalike.store import folders
from lookalike.store.catalogue import Catalogue, Db
from lookalike.store.folders import Choices, Scope
from lookalike.store.recipes import Wanted


def by_folder(files: Iterable[Path]) -> dict[Path, list[str]]:
    """The names of the files in each folder. Any that a scan would pass over is refused."""
    names = defaultdict(list)
    for file in dict.fromkeys(files):
        if file.name.startswith("."):
            raise UsageError(f"{file} is hidden: files whose names begin with a dot are not read.")
        if os.fsencode(file.suffix[1:]).lower() not in MEDIA:
            raise UsageError(f"{file} does not have the suffix of a media format.")
        names[file.parent].append(file.name)
    return names


def remember(db: Db, folder: Path, names: Sequence[str]) -> None:
    """Note some files of a folder, so that every refresh looks at them."""
    chosen = folders.choices(db).get(folder, Choices())
    files = tuple(sorted({*chosen.files, *names}))
    only_files = chosen.only_files or not folders.is_in_whole_root(db, folder)
    folders.choose(db, folder, replace(chosen, files=files, only_files=only_files))


def survey(
    catalogue: Catalogue, folder: Path, names: Sequence[str], wanted: Wanted, retry: bool
) -> dict[Scope, Plan]:
    """A plan for each of some files of a folder, which leaves what is known of others as it is."""
    with catalogue.writing() as db:
        around = disks.claim(db, folder)
    if around is None:
        return {}
    listing = scan_files(around, names)
    rows = {row[0]: [row] for row in listing.rows}
    plans = {}
    with catalogue.writing() as db:
        for path in (around.prefix + os.fsencode(name) for name in names):
            obstacles = {path: listing.obstacles[path]} if path in listing.obstacles else {}
            scope = Scope(around.root, path)
            plans[scope] = plan(db, scope, Listing(rows.get(path, []), obstacles), wanted, retry)
        if around.root.path in folders.partial_roots(db):
            folders.update_root(db, replace(around.root, listed=True))
    return plans
