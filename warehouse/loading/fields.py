"""The value of each role in each row, with every value that is set aside put on record."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from duckdb import DuckDBPyConnection

from warehouse.errors import CitytwinError
from warehouse.loading.height_units import assumed_unit
from warehouse.loading.options import LoadOptions, Source
from warehouse.loading.roles import ROLES
from warehouse.loading.uses import use_classes
from warehouse.loading.values import MEASURES, PLACEHOLDER, AmbiguousNumber, as_text, read_numbers
from warehouse.messages import counted, listed
from warehouse.readers.rows import Rows
from warehouse.schema import append

VERTICAL_ROLES = [role for role in MEASURES if MEASURES[role].unit == "m"]
ROOF_SHAPES = {"flat": "flat", "stepped": "stepped"} | dict.fromkeys(
    ("slanted", "pitched", "gabled", "hipped", "mansard"), "slanted"
)


def building_fields(
    con: DuckDBPyConnection, source: Source, options: LoadOptions, rows: Rows, in_feet: bool
) -> dict[str, pa.Array]:
    """A column for every role of a building but the id, all NULL where the file has none."""
    roles = (role for role in ROLES["buildings"] if role in MEASURES)
    numbers = {role: number_field(con, source, rows, role) for role in roles}
    unit = options.height_unit or assumed_unit(source, numbers, in_feet)
    for role in VERTICAL_ROLES:
        numbers[role] *= unit
    return {
        **{role: pa.array(values, from_pandas=True) for role, values in numbers.items()},
        **use_fields(source, options, rows),
        "address": text_field(source, rows, "address"),
        "roof_shape": _roof_shapes(source, text_field(source, rows, "roof_shape")),
    }


def text_field(source: Source, rows: Rows, role: str) -> pa.Array:
    if role not in source.mapping:
        return pa.nulls(len(rows.numbers), pa.string())
    return as_text(rows.table[source.mapping[role]])


def use_fields(source: Source, options: LoadOptions, rows: Rows) -> dict[str, pa.Array]:
    uses = text_field(source, rows, "use")
    classes = use_classes(uses, text_field(source, rows, "second_use"), options.residential)
    _check_homes(source, options, uses, classes)
    return {"use": uses, "use_class": classes}


def number_field(con: DuckDBPyConnection, source: Source, rows: Rows, role: str) -> np.ndarray:
    if role not in source.mapping:
        return np.full(len(rows.numbers), np.nan)
    name = source.mapping[role]
    numbers, reasons = _read(source, rows, role, name)
    unused = np.flatnonzero(reasons.astype(bool))
    if not len(unused):
        return numbers
    values = np.array(as_text(rows.table[name].take(unused)).to_pylist(), dtype=object)
    if source.kind == "records" and role == "floors":  # the point of the row, so the row goes
        unreadable = reasons[unused] != PLACEHOLDER
        for row, value in zip(unused[unreadable], values[unreadable], strict=True):
            rows.problems.setdefault(int(row), f"{name} is '{value[:40]}', which is {reasons[row]}")
        unused, values = unused[~unreadable], values[~unreadable]
    if len(unused):
        ignored = {
            "source_id": np.full(len(unused), source.source_id),
            "row_number": rows.numbers[unused],
            "column_name": pa.repeat(name, len(unused)),
            "value": values,
            "reason": reasons[unused],
        }
        append(con, "ignored_values", pa.table(ignored))
        source.notes.append(
            f"Left {counted(len(unused), 'value')} of {name} unknown "
            f"(row {rows.numbers[unused[0]]}: '{values[0][:40]}' is {reasons[unused[0]]})."
        )
    return numbers


def feature_field(source: Source, rows: Rows, name: str) -> pa.Array:
    """A --feature as text: plain numbers if nearly all of it is numbers, else categories."""
    text = as_text(rows.table[name])
    numbers, reasons = _read(source, rows, "feature", name)
    read = np.count_nonzero(~np.isnan(numbers))
    is_numeric = np.count_nonzero(reasons.astype(bool)) <= 0.1 * read
    source.notes.append(
        f"The feature {name} is read as {'numbers' if is_numeric else 'categories'}."
    )
    return as_text(pa.chunked_array([numbers])) if is_numeric else text


def _read(source: Source, rows: Rows, role: str, name: str) -> tuple[np.ndarray, np.ndarray]:
    try:
        return read_numbers(role, rows.table[name], rows.fractions)
    except AmbiguousNumber as error:
        raise CitytwinError(
            f"{source.path}: in {name}, '{error}' could have decimals or thousands. Save the "
            "column without a thousands separator, and with at most two decimals."
        ) from None


def _check_homes(source: Source, options: LoadOptions, uses: pa.Array, classes: pa.Array) -> None:
    if options.residential and "use" not in source.mapping:
        raise CitytwinError(
            f"{source.path} has no column named use, which --residential needs. "
            "Name it with --map use=COLUMN."
        )
    if uses.null_count < len(uses) == classes.null_count:
        values = listed(sorted(uses.drop_null().unique().to_pylist()), most=12)
        source.notes.append(
            f"No value of {source.mapping['use']} is known to be a home. Name those that are with "
            f"--residential. Its values: {values}."
        )
    elif others := uses.filter(pc.equal(classes, "other")).unique().to_pylist():
        source.notes.append(f"Taken not to be homes: {listed(sorted(others), most=8)}.")


def _roof_shapes(source: Source, words: pa.Array) -> pa.Array:
    known = pc.index_in(pc.utf8_lower(words), pa.array(list(ROOF_SHAPES)))
    if unknown := known.null_count - words.null_count:
        source.notes.append(
            f"Left {counted(unknown, 'roof shape')} unknown. Known are: {listed(ROOF_SHAPES)}."
        )
    return pa.array(list(ROOF_SHAPES.values())).take(known)
