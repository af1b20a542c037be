"""The roles that tokens give, the tokens themselves, and what each route asks of its caller."""

import hashlib
import hmac
import os
import secrets
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import Literal

import platformdirs
from fastapi import Request

from lookalike import system
from lookalike.errors import LookalikeError
from lookalike.web.problems import RefusalError

Holder = Literal["owner", "reader"]
HOLDERS: tuple[Holder, ...] = ("owner", "reader")


class Role(StrEnum):
    """What a caller may do. Each may do all that those before it may."""

    READER = "reader"  # search and look
    OWNER = "owner"  # change the library
    LOCAL_OWNER = "local_owner"  # reach the machine's other files; nobody may on a shared server

    def covers(self, other: "Role") -> bool:
        return list(Role).index(self) >= list(Role).index(other)


class RevokedError(Exception):
    """Breaks off an answer that has begun, so that a part does not pass for the whole."""


def needs(role: Role) -> dict[str, object]:
    """A route's `openapi_extra`, which names the least role. With none, it is the owner's."""
    return {"x-role": role.value}


async def check_role(request: Request) -> None:
    """Refuse a caller whose role is below the route's. The guard has found that role."""
    needed = Role((request.scope["route"].openapi_extra or {}).get("x-role", Role.OWNER))
    role: Role = request.state.role
    if role.covers(needed):
        return
    if role == Role.READER:
        raise RefusalError("forbidden", "This address can search and look, but change nothing.")
    raise RefusalError("forbidden", "That is off while Lookalike is open to other machines.")


class Tokens:
    """A library's two tokens, which last until they are revoked.

    They are kept with the user and not in the library, so a copy of it carries none. Where they
    can't be saved, they last for one run.
    """

    def __init__(self, library: Path) -> None:
        name = hashlib.sha256(os.fsencode(library)).hexdigest()[:32]
        self._folder = platformdirs.user_state_path("lookalike") / "tokens" / name
        self._unsaved = {holder: secrets.token_urlsafe(32) for holder in HOLDERS}
        for holder in HOLDERS:
            if not self._saved(holder):
                with suppress(OSError):
                    self._save(holder, self._unsaved[holder])
                    self._unsaved[holder] = secrets.token_urlsafe(32)

    def of(self, holder: Holder) -> str:
        """The token as it is now. It is read each time, as another process may have revoked it."""
        return self._saved(holder) or self._unsaved[holder]

    def revoke(self, holder: Holder) -> None:
        """Replace a token with a new one."""
        try:
            self._save(holder, secrets.token_urlsafe(32))
        except OSError as error:
            if self._saved(holder):
                raise LookalikeError(
                    f"The address still works, as {self._folder} can't be written."
                ) from error
        self._unsaved[holder] = secrets.token_urlsafe(32)

    def _saved(self, holder: Holder) -> str | None:
        try:
            return (self._folder / holder).read_text("ascii", "ignore").strip()
        except OSError:
            return None

    def _save(self, holder: Holder, token: str) -> None:
        system.make_private_folder(self._folder, parents=True, exist_ok=True)
        draft = self._folder / secrets.token_hex(8)
        with open(draft, "x", encoding="ascii", opener=system.private_opener) as file:
            file.write(token)
            system.sync(file)
        draft.replace(self._folder / holder)


class Keys:
    """Tells a token's role, and signs addresses. One opens one file, and tells no token."""

    def __init__(self, library: Path, is_shared: bool) -> None:
        self.tokens = Tokens(library)
        self._roles: dict[Holder, Role] = {
            "owner": Role.OWNER if is_shared else Role.LOCAL_OWNER,
            "reader": Role.READER,
        }
        self._secret = secrets.token_bytes(32)  # new in each run, as files' ids may be too
        self.refresh()

    def refresh(self) -> None:
        """Take up the tokens as they are now. Revoking either voids every signed address."""
        tokens = {holder: self.tokens.of(holder) for holder in HOLDERS}
        self._current = tokens, self._secret + "".join(tokens.values()).encode()

    def role_of(self, authorization: str) -> Role | None:
        scheme, _, given = authorization.partition(" ")
        for holder, token in self._current[0].items():
            if scheme.lower() == "bearer" and _same(token, given):
                return self._roles[holder]
        return None

    def signed(self, path: str) -> str:
        return f"{path}?s={self._signature(path)}"

    def has_signed(self, path: str, signature: str) -> bool:
        return _same(self._signature(path), signature)

    def _signature(self, path: str) -> str:
        return hmac.digest(self._current[1], path.encode(), "sha256")[:16].hex()


def _same(ours: str, theirs: str) -> bool:
    return hmac.compare_digest(ours.encode(), theirs.encode())
