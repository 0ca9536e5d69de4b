"""Large XML, a member at a time, within limits and with no entity expanded."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import IO, Any
from xml.etree.ElementTree import Element, TreeBuilder, XMLParser

from warehouse.readers.xml_prolog import prolog_parser

CHUNK_BYTES = 2**16
LARGEST_MEMBER_BYTES = 2**28  # a member is held whole
MOST_TAGS = 8_000_000  # in a member
DEEPEST = 200


def members(file: IO[bytes], within: str | None = None) -> Iterator[Element]:
    """The root's children, and those of its child `within`, each forgotten once it is read."""
    builder = TreeBuilder()
    # With an element of our own on top, the growing tree is in reach without an event a tag.
    top = builder.start("top", {})
    parser = XMLParser(target=builder)
    size = tags = 0  # since the last member ended
    for chunk in _chunks(file):
        parser.feed(chunk)
        size, tags = size + len(chunk), tags + chunk.count(b"<")
        _check_limits(top, size, tags)
        for member in _take(top[0], within, is_closed=False) if len(top) else ():
            size = tags = 0
            yield member
    parser.close()
    yield from _take(top[0], within, is_closed=True)


@lru_cache(maxsize=4096)
def local(tag: str) -> str:
    return tag.rpartition("}")[2]


def as_number(text: str) -> Any:
    """Text that is no number stays as it is, for loading to report."""
    with suppress(ValueError):
        return int(text) if text.lstrip("-").isdigit() else float(text)
    return text


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    """The file's bytes, unless it declares entities, which it can only do before its root."""
    tags: list[str] = []
    prolog = prolog_parser(tags)
    while chunk := file.read(CHUNK_BYTES):
        if not tags:
            prolog.Parse(chunk)
        yield chunk


def _check_limits(element: Element, size: int, tags: int) -> None:
    if size > LARGEST_MEMBER_BYTES or tags > MOST_TAGS:
        raise ValueError(
            f"one object in it is over {LARGEST_MEMBER_BYTES >> 20} MiB or {MOST_TAGS:,} tags"
        )
    for _ in range(DEEPEST + 1):  # the open elements are each the last of their parent
        if not len(element):
            return
        element = element[-1]
    raise ValueError(f"its elements are nested over {DEEPEST} deep")


def _take(parent: Element, within: str | None, is_closed: bool) -> Iterator[Element]:
    whole = len(parent) if is_closed else max(len(parent) - 1, 0)  # the last may yet grow
    for position, child in enumerate(parent):
        if local(child.tag) == within:
            yield from _take(child, None, position < whole)
        elif position < whole:
            yield child
    del parent[:whole]
