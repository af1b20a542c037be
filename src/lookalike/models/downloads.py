"""Downloads into the hub client's cache that go on from where they were interrupted.

The client itself starts anew each time, and a process that is killed leaves its part for good.
"""

import hashlib
import os
import re
from pathlib import Path
from typing import Any

import huggingface_hub as hub
from filelock import FileLock
from huggingface_hub.file_download import http_get, repo_folder_name
from huggingface_hub.utils.tqdm import tqdm

from lookalike import system


class Download:
    """One file of a model. Making this asks the hub about it, which fails at once when offline."""

    def __init__(self, model: str, file: str, revision: str) -> None:
        self._model, self._file, self._revision = model, file, revision
        self._url = hub.hf_hub_url(model, file, revision=revision)
        timeout = hub.constants.HF_HUB_ETAG_TIMEOUT
        described = hub.get_hf_file_metadata(self._url, token=False, timeout=timeout)
        self.size, self._etag = described.size or 0, described.etag or ""
        repository = repo_folder_name(repo_id=model, repo_type="model")
        self._blob = folder() / repository / "blobs" / self._etag
        self._lock = folder() / ".locks" / repository / f"{self._etag}.lock"  # the client's own

    def finish(self, shows_progress: bool) -> Path:
        """The whole file, after fetching what it lacks."""

        class Progress(tqdm):
            def __init__(self, *args: Any, **options: Any) -> None:
                options |= {"disable": not shows_progress, "leave": False}
                super().__init__(*args, **options)  # type: ignore[no-untyped-call]

        if self.size and re.fullmatch(r"[\w-]+", self._etag):  # the server's text names a file
            for parent in (self._blob.parent, self._lock.parent):
                parent.mkdir(parents=True, exist_ok=True)
            with FileLock(self._lock):
                for abandoned in self._blob.parent.glob(f"{self._etag}.*.incomplete"):
                    abandoned.unlink()  # by the client, which can't resume them
                if not self._blob.exists():
                    self._fetch_blob(Progress)
        # The client finds the blob, and gives it its name.
        path = hub.hf_hub_download(
            self._model, self._file, revision=self._revision, token=False, tqdm_class=Progress
        )
        return Path(path)

    def _fetch_blob(self, progress: type[tqdm]) -> None:
        part = self._blob.with_name(f"{self._etag}.incomplete")
        was_begun = part.exists()
        with part.open("a+b") as stream:
            if stream.tell() < self.size:
                http_get(
                    self._url,
                    stream,
                    resume_size=stream.tell(),
                    expected_size=self.size,
                    displayed_filename=self._file,
                    tqdm_class=progress,
                )
            is_whole = stream.tell() == self.size
            if re.fullmatch(r"[0-9a-f]{64}", self._etag):  # a large file's is its SHA-256
                stream.seek(0)
                is_whole = hashlib.file_digest(stream, "sha256").hexdigest() == self._etag
            system.sync(stream)
        if is_whole:
            part.replace(self._blob)
            return
        part.unlink()
        if not was_begun:
            raise ValueError(f"{self._file} was damaged on the way")
        self._fetch_blob(progress)  # a power cut may have spoilt the earlier part


def folder() -> Path:
    return Path(hub.constants.HF_HUB_CACHE)


def name_socks_version() -> None:
    """Spell a proxy `socks://`, as GNOME's settings export it, so that the client accepts it."""
    for name, address in list(os.environ.items()):
        if re.fullmatch(r"(all|https?)_proxy", name.lower()) and address.startswith("socks://"):
            os.environ[name] = address.replace("socks", "socks5", 1)
