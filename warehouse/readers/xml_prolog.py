"""Refuse XML that declares entities, before a library that would expand them reads it."""

from contextlib import suppress
from pathlib import Path
from xml.parsers import expat


def refuse_entities(*_: object) -> None:
    raise ValueError("it declares XML entities or default values, which are never expanded")


def prolog_parser(tags: list[str]) -> expat.XMLParserType:
    """A parser that refuses entities, and lists the tags that it meets."""
    parser = expat.ParserCreate()
    parser.EntityDeclHandler = parser.AttlistDeclHandler = refuse_entities
    parser.StartElementHandler = lambda tag, _: tags.append(tag)
    return parser


def check_prolog(path: Path) -> None:
    """Only what precedes the root can declare any. A file that is no XML passes."""
    tags: list[str] = []
    parser = prolog_parser(tags)
    with path.open("rb") as file, suppress(expat.ExpatError):
        while not tags and (chunk := file.read(2**16)):
            parser.Parse(chunk)
