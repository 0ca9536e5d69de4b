"""The one exception that users see."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class CitytwinError(Exception):
    """Something the user can fix. The message names the file, the cause and the remedy."""


@contextmanager
def reading(path: Path, as_what: str, remedy: str) -> Iterator[None]:
    """Turn whatever a format library raises about a file into an error that names the file."""
    try:
        yield
    except (CitytwinError, KeyboardInterrupt, SystemExit, GeneratorExit):
        raise
    except MemoryError as error:
        raise CitytwinError(
            f"{path} needs more memory than is free. Split it, or close other programs."
        ) from error
    except BaseException as error:  # Rust readers raise PanicException, which is no Exception
        cause = str(error).partition("\n")[0].rstrip(".") or type(error).__name__
        raise CitytwinError(f"{path} cannot be read as {as_what} ({cause}). {remedy}") from error
