"""One name for each file, however a task or a library reaches it."""

from pathlib import Path


class Names:
    """Gives every link to a file the first name that the file was seen under."""

    def __init__(self) -> None:
        self._by_path: dict[Path, Path] = {}
        self._by_file: dict[tuple[int, int], Path] = {}

    def __call__(self, path: Path) -> Path:
        if path not in self._by_path:
            try:
                stat = path.stat()
            except OSError:
                return path
            self._by_path[path] = self._by_file.setdefault((stat.st_dev, stat.st_ino), path)
        return self._by_path[path]
