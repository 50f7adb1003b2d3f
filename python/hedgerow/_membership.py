"""The cluster whose job is calling the user's code on this thread."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from . import _native

current_link: ContextVar[_native.Link | None] = ContextVar("hedgerow_link", default=None)


@contextmanager
def as_member(link: _native.Link | None) -> Iterator[None]:
    token = current_link.set(link)
    try:
        yield
    finally:
        current_link.reset(token)
