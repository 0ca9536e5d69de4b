"""Every vector format that GDAL reads."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyogrio
from ftfy import fix_encoding
from pyogrio.errors import DataSourceError
from pyproj import CRS

from warehouse.errors import CitytwinError, reading
from warehouse.readers.layers import Layer, choose_layer, gdal_name
from warehouse.readers.offline import NO_FETCHES
from warehouse.readers.rows import Rows, named_table
from warehouse.readers.xml_prolog import check_prolog

REMEDY = "Check that it is complete, or convert it to GeoPackage."


def read_vector(path: Path, files: Sequence[Path], wanted: str | None) -> Rows:
    """One layer of `files`, which are what `path` holds if it is a zip, and else only itself."""
    with _offline(), ExitStack() as stand_ins:
        names, layers = {}, []
        for file in files:
            with reading(file, "a map layer", REMEDY):
                _check(file)
                names[file] = stand_ins.enter_context(gdal_name(file))
                layers += _layers(file, names[file])
        name, layer = choose_layer(path, layers, wanted)
        with reading(layer.file, "a map layer", REMEDY):
            try:
                rows = _read(layer, names[layer.file])
            except UnicodeDecodeError as error:
                raise CitytwinError(
                    f"{layer.file} says that its text is UTF-8, but it is not. Export it again "
                    "as UTF-8 or, for a shapefile in Windows-1252, delete its .cpg file."
                ) from error
    rows.layer = name
    return rows


def _check(file: Path) -> None:
    if file.suffix.lower() == ".shp":
        _check_shapefile(file)
    elif file.is_file():
        check_prolog(file)


def _layers(file: Path, name: Path) -> list[Layer]:
    try:
        return [Layer(file, layer, kind) for layer, kind in pyogrio.list_layers(name) if kind]
    except DataSourceError as error:
        if "not recognized" in str(error):  # GDAL would advise a prefix, which a path cannot have
            raise ValueError("it is in no known format, or is text that is not UTF-8") from error
        raise


def _read(layer: Layer, file: Path) -> Rows:
    info = pyogrio.read_info(file, layer=layer.name, force_feature_count=True)
    # Not read_arrow or ST_Read, which fail on curves. Without max_features some drivers
    # silently give no rows.
    meta, fids, wkb, fields = pyogrio.raw.read(
        file,
        layer=layer.name,
        max_features=info["features"] or None,
        return_fids=True,
        force_2d=True,
        datetime_as_string=True,
    )
    # GDAL reads a shapefile without a .cpg as Latin-1, though it is UTF-8 or Windows-1252.
    undeclared = info["encoding"] != "UTF-8" or (
        info["driver"] == "ESRI Shapefile" and not _has_part(file, ".cpg")
    )
    names = [fix_encoding(name) if undeclared else name for name in meta["fields"]]
    columns = [_column(values, undeclared) for values in fields]
    for i, name in enumerate(meta["fields"]):
        if meta["dtypes"][i] == "int64" and fields[i].dtype.kind == "f":  # a NULL made it floats
            exact = pyogrio.read_arrow(file, layer=layer.name, columns=[name], read_geometry=False)
            columns[i] = exact[1][name]
    numbered = info["driver"].startswith("GeoJSON") and (fids != np.arange(len(fids))).any()
    key = info["fid_column"] or "id" * bool(numbered)
    if key and key not in names:  # the format's own key is often the only id
        names.append(key)
        columns.append(pa.array(fids))
    if info["driver"] == "GeoJSON":
        _check_nothing_skipped(layer.file, len(wkb))
    crs = CRS.from_user_input(meta["crs"]) if meta["crs"] else None
    return Rows(named_table(names, columns), np.arange(1, len(wkb) + 1), wkb=wkb, crs=crs)


def _has_part(path: Path, suffix: str) -> bool:
    return path.with_suffix(suffix).exists() or path.with_suffix(suffix.upper()).exists()


def _check_shapefile(path: Path) -> None:
    """GDAL reads on without the attributes, or without the shapes that are cut off."""
    for part in (".dbf", ".shx"):
        if not _has_part(path, part):
            raise CitytwinError(
                f"{path} lacks its {part} file. Copy all files of that name together."
            )
    with path.open("rb") as file:
        stated = 2 * int.from_bytes(file.read(28)[24:], "big")
    if path.stat().st_size < stated:
        raise CitytwinError(f"{path} is cut short. Copy or download it again.")


def _check_nothing_skipped(path: Path, count: int) -> None:
    """GDAL silently passes over a GeoJSON feature whose "type" is misspelt."""
    text = path.read_bytes()
    present = min(text.count(b'"geometry":'), text.count(b'"properties":') - text.count(b'"crs":'))
    if present > count:
        raise CitytwinError(
            f'{path} has {present:,} features, of which only {count:,} say "type": "Feature". '
            "Correct the others, or export it again."
        )


def _column(values: np.ndarray, mend_text: bool) -> pa.Array:
    column = pa.array(values, from_pandas=True)
    if mend_text and column.type == pa.string():
        coded = column.dictionary_encode()
        texts = [fix_encoding(text) for text in coded.dictionary.to_pylist()]
        return pa.array(texts, pa.string()).take(coded.indices)
    return column


@contextmanager
def _offline() -> Iterator[None]:
    before = {name: pyogrio.get_gdal_config_option(name) for name in NO_FETCHES}
    pyogrio.set_gdal_config_options(NO_FETCHES)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about geometry, which is checked row by row later
            yield
    finally:
        pyogrio.set_gdal_config_options(before)
