"""What a library remembers to index, changed one choice at a time. The next run acts on it."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from lookalike import features as registry
from lookalike.errors import UsageError
from lookalike.ingest import disks, exclusions
from lookalike.models import whisper
from lookalike.progress import Progress, ProgressCallback
from lookalike.store import contents, folders, recipes
from lookalike.store.catalogue import Catalogue, Db, remember
from lookalike.store.folders import Choices
from lookalike.store.lock import indexer_lock


@dataclass(frozen=True)
class FolderChoices:
    path: Path
    exclude: tuple[str, ...]
    detail: str  # its own, or that of the folder around it
    only_files: bool  # just some named files of it are indexed


@dataclass(frozen=True)
class FeatureChoice:
    name: str
    on: bool
    is_default: bool
    obstacle: str | None  # why it can't be turned on


@dataclass(frozen=True)
class Chosen:
    folders: list[FolderChoices]  # the indexed ones, and those in them with choices of their own
    forgotten: list[Path]  # in an indexed folder, which is read without them
    features: list[FeatureChoice]


def chosen(db: Db) -> Chosen:
    choices = folders.choices(db)
    paths = {root.path for root in folders.roots(db)}
    paths |= {path for path, own in choices.items() if own.exclude or own.detail}

    def of_folder(path: Path) -> FolderChoices:
        own = choices.get(path, Choices())
        details = (choices[step].detail for step in (path, *path.parents) if step in choices)
        detail = next(filter(None, details), "normal")
        return FolderChoices(path, own.exclude, detail, own.only_files)

    on = _chosen_names(db)
    return Chosen(
        list(map(of_folder, sorted(paths))),
        sorted(p for p, own in choices.items() if own.forgotten and folders.scopes_in(db, p)),
        [
            FeatureChoice(name, name in on, name in registry.DEFAULTS, _obstacle(name))
            for name in registry.REGISTRY
            if name not in registry.IMPLIED
        ],
    )


def add_folder(catalogue: Catalogue, folder: Path) -> None:
    if not os.path.isdir(folder):
        raise UsageError(f"There is no folder {folder}.")
    if not os.access(folder, os.R_OK | os.X_OK):
        raise UsageError(f"The folder {folder} can't be read: permission denied.")
    with indexer_lock(catalogue), catalogue.writing() as db:
        disks.follow_rename(db, folder)
        ask_for(db, folder, {})
        disks.claim(db, folder)


def ask_for(db: Db, folder: Path, changes: Mapping[str, Any]) -> None:
    """Remember that all of a folder is wanted. `changes` are fields of `Choices`."""
    for path, inner in folders.choices(db).items():
        if inner.only_files and path.is_relative_to(folder):  # all of it is wanted now
            folders.choose(db, path, replace(inner, only_files=False))
    own = replace(_own(db, folder), forgotten=False, asked=True, **changes)
    if "exclude" in changes:
        own = replace(own, exclude=exclusions.relative_globs(folder, own.exclude))
        _overrule_inner(db, folder, own)
    folders.choose(db, folder, own)


def exclude(db: Db, folder: Path, pattern: str, undo: bool) -> None:
    _check_indexed(db, folder)
    own, glob = _own(db, folder), exclusions.glob_from(folder, pattern)
    others = tuple(each for each in own.exclude if each != glob)
    if not undo:
        _overrule_inner(db, folder, Choices(exclude=(glob,)))
    folders.choose(db, folder, replace(own, exclude=others if undo else (*others, glob)))


def set_detail(db: Db, folder: Path, detail: str) -> None:
    _check_indexed(db, folder)
    check_detail(detail)
    if detail == "high" and "keypoints" not in _chosen_names(db):
        raise UsageError("High detail needs the keypoints feature.")
    folders.choose(db, folder, replace(_own(db, folder), detail=detail))


def check_detail(detail: str | None) -> None:
    if detail not in (None, *recipes.DETAILS):
        raise UsageError(f"The detail can be {' or '.join(recipes.DETAILS)}, but not {detail!r}.")


def set_feature(
    catalogue: Catalogue, name: str, on: bool, progress: ProgressCallback | None
) -> None:
    """Its model is fetched first, so that a failure leaves a library that can still be indexed."""
    if name not in registry.REGISTRY or name in registry.IMPLIED:
        raise UsageError(f"There is no feature {name!r} to turn on or off.")
    added = []
    if on:
        if obstacle := _obstacle(name):
            raise UsageError(obstacle)
        with catalogue.reading() as db:
            known = (*contents.specs(db).values(), *recipes.chosen(db))
            added = [{registry.name_of(spec): spec for spec in known}.get(name, name)]
            wanted = recipes.parse(db, catalogue.folder, added)
        for feature in wanted:
            feature.prepare(progress and (lambda message: progress(Progress(message))))
    with catalogue.writing() as db:
        if on == (name in _chosen_names(db)):
            return
        if not (specs := [s for s in recipes.chosen(db) if registry.name_of(s) != name] + added):
            raise UsageError(f"{name} is the library's only feature, so it stays on.")
        remember(db, "features", specs)


def _obstacle(name: str) -> str | None:
    return whisper.NEEDS_EXTRA if name == "speech" and not whisper.is_installed() else None


def _chosen_names(db: Db) -> set[str]:
    return set(map(registry.name_of, recipes.chosen(db)))


def _own(db: Db, folder: Path) -> Choices:
    return folders.choices(db).get(folder, Choices())


def _check_indexed(db: Db, folder: Path) -> None:
    if not folders.is_in_whole_root(db, folder):
        raise UsageError(f"{folder} is not an indexed folder, nor in one.")


def _overrule_inner(db: Db, folder: Path, own: Choices) -> None:
    """The later wish wins over one for a folder that it excludes."""
    for path, inner in folders.choices(db).items():
        if folder in path.parents and exclusions.is_left_out({folder: own}, path):
            folders.choose(db, path, replace(inner, asked=False))
