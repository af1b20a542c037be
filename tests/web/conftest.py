"""Real servers on free loopback ports."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack

import pytest

from lookalike import Library
from lookalike.web.server import Server
from tests.web.serving import Client


@pytest.fixture(scope="module")
def serve() -> Iterator[Callable[..., Server]]:
    """`serve(library, folders=())` gives a running server, with `address`, `origin` and `token`.

    It indexes in the background only if it is given folders. All stop when the module ends.
    """
    with ExitStack() as stack:

        def start(library: Library, folders=(), **options) -> Server:
            server = stack.enter_context(Server(library, port=0, **options))
            if folders:
                server.indexing.start(folders)
            return server

        yield start


@pytest.fixture
def connect() -> Iterator[Callable[..., Client]]:
    """`connect(library)` gives a client, with the token, of a server that lasts for one test."""
    with ExitStack() as stack:

        def start(library: Library, **options) -> Client:
            return stack.enter_context(Client(stack.enter_context(Server(library, **options))))

        yield start
