"""Find the header of a CSV file or a sheet: the first row that names the id column."""

from collections.abc import Container, Sequence

from warehouse.readers.csv_text import Line
from warehouse.readers.rows import name_key

HEADER_WITHIN = 100  # rows


def find_header(lines: Sequence[Line], id_names: Container[str]) -> Line | None:
    """The number of its last line, and the names."""
    for position, (number, names) in enumerate(lines[:HEADER_WITHIN]):
        if any(name_key(name) in id_names for name in names):
            match lines[position + 1 : position + 3]:
                case [(next_number, below), (_, values)] if _are_subheadings(names, below, values):
                    return next_number, _joined(names, below)
            return number, names
    return None


def _are_subheadings(names: list[str], below: list[str], values: list[str]) -> bool:
    """Whether `below` is all words, and heads numbers in a column that a merged cell may span."""
    if len(below) != len(names) or any(map(_is_numeric, below)):
        return False
    columns = zip(names, below, values, strict=False)
    return any(not name.strip() and word.strip() and _is_numeric(v) for name, word, v in columns)


def _is_numeric(cell: str) -> bool:
    return cell.strip()[:1].isdigit()


def _joined(names: list[str], below: list[str]) -> list[str]:
    """A `floors` merged over `below` and `above` must not pass for the name of the first."""
    joined, group = [], ""
    for name, word, next_name in zip(names, below, [*names[1:], "end"], strict=True):
        group = name.strip() or group
        is_merged = not (name.strip() and next_name.strip())
        joined.append(f"{group} {word.strip()}" if is_merged and word.strip() else name)
    return joined
