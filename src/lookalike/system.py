"""Every call that differs between operating systems. These are for Linux and macOS."""

from __future__ import annotations

import errno
import math
import os
import secrets
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from importlib import import_module
from itertools import takewhile
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

if TYPE_CHECKING:
    from filelock import BaseFileLock

_PRIVATE_FILE, _PRIVATE_FOLDER = 0o600, 0o700
_THIS_PROCESS = Path("/proc/self")
_SNAP_LAUNCHERS = Path("/var/lib/snapd/desktop/applications")


def volume_id(folder: Path) -> str:
    """A name for a folder on its disk, as "disk:inode", that usually survives a remount."""
    stat = folder.stat()
    # FAT's own id is only its port, so prefer the UUID that Linux lists.
    for link in Path("/dev/disk/by-uuid").glob("*"):
        with suppress(OSError):
            if link.stat().st_rdev == stat.st_dev:
                return f"{link.name}:{stat.st_ino}"
    return f"{os.statvfs(folder).f_fsid}:{stat.st_ino}"


def watches_whole_trees() -> bool:
    """Whether one watch covers all below a folder at no cost, as on macOS. Linux has one each."""
    return sys.platform == "darwin"


def user_attributes(path: Path) -> dict[str, bytes]:
    """A file's extended attributes in the user's namespace. Empty where the disk has none."""
    try:
        names = (name for name in os.listxattr(path) if name.startswith("user."))
        return {name: os.getxattr(path, name) for name in names}
    except (AttributeError, OSError):
        return {}


def sync(file: IO[Any]) -> None:
    """Return once all that was written to an open file is on the disk."""
    file.flush()
    os.fsync(file.fileno())


def read_at(descriptor: int, size: int, offset: int) -> bytes:
    """Bytes from an offset in an open file, whose position does not move."""
    return os.pread(descriptor, size, offset)


def path_of(file: IO[Any]) -> str:
    """A path that leads to this very open file, whatever comes to have its name."""
    return f"/dev/fd/{file.fileno()}"


def nonblocking_opener(path: str, flags: int) -> int:
    """An opener for `open` that does not wait for a writer if the path is a named pipe."""
    return os.open(path, flags | os.O_NONBLOCK)


def private_opener(path: str, flags: int) -> int:
    """An opener for `open` that creates a file which only this user can read."""
    return os.open(path, flags, _PRIVATE_FILE)


def touch_private(file: Path) -> None:
    """Update a file's time, or create it empty so that only this user can read it."""
    file.touch(mode=_PRIVATE_FILE)


def make_private_folder(folder: Path, *, parents: bool = False, exist_ok: bool = False) -> None:
    """Create a folder that only this user can enter."""
    folder.mkdir(mode=_PRIVATE_FOLDER, parents=parents, exist_ok=exist_ok)


def restrict_folder(folder: Path) -> None:
    """Let only this user enter an existing folder."""
    folder.chmod(_PRIVATE_FOLDER)


def private_lock(file: Path) -> BaseFileLock:
    """A lock between this user's processes, which the system frees when its holder dies."""
    from filelock import FileLock

    return FileLock(file, mode=_PRIVATE_FILE)


def trash_mover(file: Path) -> Callable[[], None]:
    """A call that moves a file to its own disk's trash. Raises `OSError` if there is none.

    `send2trash()` itself is safe only on macOS, where it fails on a disk with no trash. On Linux it
    falls back to copying and deleting. On Windows it deletes what the Recycle Bin won't take.
    """
    if not all(os.access(path, os.W_OK) for path in (file, file.parent)):
        raise PermissionError(errno.EACCES, "it is read-only")
    if sys.platform == "darwin":
        from send2trash import send2trash

        return partial(send2trash, file)
    trash, top = _freedesktop_trash(file)
    return partial(_freedesktop().trash_move, os.fsencode(file), os.fsencode(trash), top)


def put_back(file: Path, inode: int) -> None:
    """Return a file from the trash, replacing none. Raises `OSError` on all systems but Linux."""
    trash, _ = _freedesktop_trash(file)
    with os.scandir(trash / "files") as entries:
        # The trash may have numbered its name.
        names = [e.name for e in entries if e.stat(follow_symlinks=False).st_ino == inode]
    if not names or os.path.lexists(file):
        raise OSError(errno.EEXIST, "it has left the trash, or its name is taken")
    os.rename(trash / "files" / names[0], file)
    with suppress(OSError):
        (trash / "info" / f"{names[0]}.trashinfo").unlink()


def _freedesktop() -> Any:
    return import_module("send2trash.plat_other")  # its parts have no type stubs


def _freedesktop_trash(file: Path) -> tuple[Path, bytes | None]:
    """The trash on a file's disk, and that disk's top unless the trash is the home folder's."""
    if sys.platform != "linux":
        raise OSError(errno.ENOTSUP, "this system's trash may delete it")
    trash, top = _home_trash(), None
    if not _can_rename(file.parent, next(p for p in (trash, *trash.parents) if p.exists())):
        *_, mount = takewhile(partial(_can_rename, file.parent), file.parents)
        top = os.fsencode(mount)
        trash = Path(os.fsdecode(_freedesktop().find_ext_volume_trash(top)))
    for folder in (trash, trash / "info", trash / "files"):
        make_private_folder(folder, parents=True, exist_ok=True)
    if not _can_rename(file.parent, trash / "files"):
        raise OSError(errno.EXDEV, "the trash is on another disk")
    return trash, top


def is_in_trash(file: Path) -> bool:
    real = file.resolve()
    return real.is_relative_to(_home_trash().resolve()) or any(
        name.partition("-")[0] in (".Trash", ".Trashes") for name in real.parent.parts
    )


def _home_trash() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share", "Trash")


def _can_rename(source: Path, target: Path) -> bool:
    """Whether two folders are on one mount of one disk. Bind mounts share a device number."""
    absent = secrets.token_hex(16)
    try:
        os.rename(source / absent, target / absent)  # Linux compares the mounts before it looks
    except OSError as error:
        if error.errno == errno.EXDEV:
            return False
    return source.stat().st_dev == target.stat().st_dev


def show_in_file_manager(path: Path) -> bool:
    """Open the file manager at an absolute path, selected if it can be, and say whether it did."""
    if sys.platform == "win32":
        # Explorer splits its own command line, and its exit status means nothing.
        return _launch(f'explorer /select,"{path}"') is not None
    if sys.platform == "darwin":
        return _launch(["open", "-R", str(path)]) == 0
    service = "org.freedesktop.FileManager1"
    show_items = [
        *("dbus-send", "--session", "--print-reply", f"--dest={service}"),
        *("/org/freedesktop/FileManager1", f"{service}.ShowItems"),
        *(f"array:string:{path.as_uri()}", "string:"),
    ]
    return _launch(show_items) == 0 or _launch(["xdg-open", str(path.parent)]) == 0


def has_snap_browser() -> bool:
    """Whether a web browser is installed as a snap, which can't read /tmp or hidden folders."""
    launchers = _SNAP_LAUNCHERS.glob("*.desktop")
    return any("x-scheme-handler/http" in _text(launcher) for launcher in launchers)


def _launch(command: str | list[str]) -> int | None:
    """A program's exit status, 0 if it is still running after a while, or None if it is absent."""
    null = subprocess.DEVNULL
    try:
        process = subprocess.Popen(
            command, stdin=null, stdout=null, stderr=null, start_new_session=True
        )
    except OSError:
        return None
    waiter = threading.Thread(target=process.wait, daemon=True)  # or it would become a zombie
    waiter.start()
    waiter.join(timeout=3)
    return process.returncode or 0


def cores() -> int:
    """How many cores this process can keep busy, given its affinity and its cgroups' quotas."""
    counts = [len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1]
    for group in _cgroups("cpu"):
        match _limits(group, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"):
            case [quota, period]:
                counts.append(math.ceil(quota / period))
    return min(counts)


def core_limit() -> int:
    """`cores` if the machine has more, or else 0, which lets a library choose its own threads."""
    return count if (count := cores()) < (os.cpu_count() or 1) else 0


def limit_threads() -> None:
    """Keep BLAS and OpenMP within `core_limit`, unless the user has chosen their threads."""
    if (count := core_limit()) and not any(name.endswith("_NUM_THREADS") for name in os.environ):
        from threadpoolctl import threadpool_limits

        threadpool_limits(count)
        os.environ["OMP_NUM_THREADS"] = str(count)  # for those that are loaded later


def memory() -> int:
    """The bytes that this process and its children may take: the machine's, or their cgroups'."""
    names = "memory.max", "memory.high", "memory.limit_in_bytes"
    limits = [limit for group in _cgroups("memory") for limit in _limits(group, *names)]
    return min([os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), *limits])


def _cgroups(controller: str) -> Iterator[Path]:
    """The folders of this process's cgroups, of version 1 or 2, and of all that enclose them."""
    memberships = (line.split(":", 2) for line in _text(_THIS_PROCESS / "cgroup").splitlines())
    groups = {name: Path(path) for _, names, path in memberships for name in names.split(",")}
    for line in _text(_THIS_PROCESS / "mountinfo").split("\n"):
        match line.split(" "):
            case [_, _, _, top, mount, *_, "-", "cgroup2", _, _]:
                group = groups.get("")
            case [_, _, _, top, mount, *_, "-", "cgroup", _, has] if controller in has.split(","):
                group = groups.get(controller)
            case _:
                continue
        # A container may have only its own part of the tree mounted.
        inside = group.relative_to(top) if group and group.is_relative_to(top) else Path()
        yield from (mount / folder for folder in (inside, *inside.parents))


def _limits(group: Path, *names: str) -> list[int]:
    """The numbers in those of a cgroup's files that exist, without "max" and -1 for no limit."""
    return [int(word) for name in names for word in _text(group / name).split() if word.isdecimal()]


def _text(file: Path) -> str:
    try:
        return os.fsdecode(file.read_bytes())
    except OSError:
        return ""


def lower_priority(niceness: int) -> None:
    """Make this process give way to others for the processor."""
    os.nice(niceness)


def wait_for_parent_exit(parent: int) -> None:
    """Return once the process that started this one, and had this id, has ended."""
    while os.getppid() == parent:
        time.sleep(0.5)


def block_interrupts() -> None:
    """Keep Ctrl-C from this thread, and from the processes that it starts."""
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})


def interrupt_on_hangup() -> None:
    """Treat the closing of the terminal as Ctrl-C, unless `nohup` has said to ignore it."""
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, signal.default_int_handler)
