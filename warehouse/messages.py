"""Small helpers for what is said to the user."""

from collections.abc import Callable, Iterable

# Called with the name of the work in hand and the share of it that is done.
Progress = Callable[[str, float], None]


def no_progress(label: str, share: float) -> None:
    """Show nothing."""


def counted(count: int, noun: str) -> str:
    """'1 row', '1,200 rows'."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Iterable[object], most: int = 40) -> str:
    """'a, b, c and 7 more'."""
    names = list(names)
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(str, names[:most])) + rest
