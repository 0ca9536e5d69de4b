"""IFC: a copy of a loaded model, with each room's results in a property set."""

import shlex
import zipfile
from pathlib import Path
from typing import Any

import ifcopenshell
import ifcopenshell.guid
from duckdb import DuckDBPyConnection, DuckDBPyRelation

from warehouse.errors import CitytwinError
from warehouse.export import ROOMS, Written
from warehouse.links import checksum_of
from warehouse.messages import listed
from warehouse.readers.ifc.file import open_ifc
from warehouse.schema import existing_tables
from warehouse.sql import literal, sql_file

PROPERTY_SET = "Citytwin"
TYPES = {
    "Cluster": "IfcInteger",
    "IsExemplar": "IfcBoolean",
    "SuggestedFunction": "IfcLabel",
    "Confidence": "IfcReal",
    "IsFlagged": "IfcBoolean",
    "Flags": "IfcLabel",
    "FlagScore": "IfcReal",
    "FlagReasons": "IfcText",
}


def write_ifc(con: DuckDBPyConnection, rows: DuckDBPyRelation, path: Path) -> Written:
    model = _select(con, rows, path)
    is_built = existing_tables(con).issuperset(ROOMS)
    results = (
        con.execute(sql_file(__package__, "room_results"), [model]).fetchall() if is_built else []
    )
    if not results:
        raise CitytwinError(f"The rooms of {model} are not built. Run: citytwin build DB spaces")
    source = _source(con, model)
    with open_ifc(source) as file:
        # Of rooms that share a GlobalId, the first is the one that was loaded.
        spaces = {space.GlobalId: space for space in reversed(file.by_type("IfcSpace"))}
        _remove_earlier(file)
        for global_id, *values in results:
            _attach(file, spaces[global_id], dict(zip(TYPES, values, strict=True)))
        text = file.to_string().encode()  # written by Python, which reports a full disk
    if path.suffix.lower() == ".ifczip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(f"{path.stem}.ifc", text)
    else:
        path.write_bytes(text)
    note = f"It is a copy of {source.name}, with the property set {PROPERTY_SET} on those rooms."
    return Written(len(results), "room", [note])


def _select(con: DuckDBPyConnection, rows: DuckDBPyRelation, path: Path) -> str:
    """Make the view selected_rooms, and choose the one model to write."""
    key = next((key for key in ("space_id", "model") if key in map(str.lower, rows.columns)), None)
    if not key:
        raise CitytwinError(
            f"{path.name} is a copy of an IFC model. Export spaces, or a query with a space_id or "
            "a model."
        )
    con.register("selected_rows", rows)
    rooms = con.sql(f"SELECT space_id, model FROM spaces SEMI JOIN selected_rows USING ({key})")
    selected = rooms.to_arrow_table()
    con.register("selected_rooms", selected.select(["space_id"]))
    models: list[str] = sorted(selected["model"].unique().to_pylist())
    if not models:
        raise CitytwinError(
            f"{path.name} would have no results: the query gives no room. Widen it, or load a "
            "model with citytwin load DB ifc."
        )
    if len(models) == 1:
        return models[0]
    if path.stem in models:
        return path.stem
    query = f"FROM spaces WHERE model = {literal(models[0])}"
    quoted = shlex.quote(query) if set(query) & set('"$`\\!') else f'"{query}"'
    raise CitytwinError(
        f"{path.name} can hold one model, and these rooms are of {listed(models, 8)}. Name the "
        f"file after one, or export a query such as {quoted}."
    )


def _source(con: DuckDBPyConnection, model: str) -> Path:
    """The model's file, if it is still the one that the results describe."""
    [(name, checksum)] = con.execute(
        "SELECT path, checksum FROM sources SEMI JOIN (FROM spaces WHERE model = ?) "
        "USING (source_id)",
        [model],
    ).fetchall()
    if not Path(name).exists():
        raise CitytwinError(
            f"{name}, which the export copies, is gone. Put it back, or load it again from where "
            "it is now, and build."
        )
    if checksum_of(Path(name)) != checksum:
        raise CitytwinError(f"{name} has changed since it was loaded. Load it again, and build.")
    return Path(name)


def _remove_earlier(file: Any) -> None:
    """The property sets of an earlier export, so that none is doubled or left out of date."""
    for old in file.by_type("IfcPropertySet"):
        if old.Name == PROPERTY_SET:
            own = [each for each in old.HasProperties if file.get_total_inverses(each) == 1]
            links = [each for each in file.get_inverse(old) if each.is_a("IfcRelDefines")]
            for entity in (*links, old, *own):
                file.remove(entity)


def _attach(file: Any, space: Any, values: dict[str, object]) -> None:
    properties = [
        file.createIfcPropertySingleValue(name, None, file.create_entity(TYPES[name], value))
        for name, value in values.items()
        if value is not None
    ]
    owner = space.OwnerHistory  # IFC2X3 demands one
    ours = file.createIfcPropertySet(ifcopenshell.guid.new(), owner, PROPERTY_SET, None, properties)
    file.createIfcRelDefinesByProperties(ifcopenshell.guid.new(), owner, None, None, [space], ours)
