"""Every vector format that GDAL reads."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyogrio
from ftfy import fix_encoding
from pyproj import CRS

from warehouse.errors import CitytwinError, reading
from warehouse.messages import listed
from warehouse.readers.rows import Rows, name_key, named_table


def read_vector(path: Path, layer: str | None) -> Rows:
    remedy = "Check that it is complete, or convert it to GeoPackage."
    with reading(path, "a map layer", remedy), _offline():
        if path.suffix.lower() == ".shp":
            _check_shapefile(path)
        layer = _choose_layer(path, layer)
        info = pyogrio.read_info(path, layer=layer, force_feature_count=True)
        # Not read_arrow or ST_Read, which fail on curves. Without max_features some drivers
        # silently give no rows.
        meta, fids, wkb, fields = pyogrio.raw.read(
            path,
            layer=layer,
            max_features=info["features"] or None,
            return_fids=True,
            force_2d=True,
            datetime_as_string=True,
        )
        # GDAL reads a shapefile without a .cpg as Latin-1, though most are UTF-8.
        undeclared = info["encoding"] != "UTF-8"
        names = [fix_encoding(name) if undeclared else name for name in meta["fields"]]
        columns = [_column(values, undeclared) for values in fields]
        for i, name in enumerate(meta["fields"]):
            if (
                meta["dtypes"][i] == "int64" and fields[i].dtype.kind == "f"
            ):  # one NULL made it floats
                exact = pyogrio.read_arrow(path, layer=layer, columns=[name], read_geometry=False)
                columns[i] = exact[1][name]
        numbered = info["driver"].startswith("GeoJSON") and (fids != np.arange(len(fids))).any()
        key = info["fid_column"] or "id" * bool(numbered)
        if key and key not in names:  # the format's own key is often the only id
            names.append(key)
            columns.append(pa.array(fids))
        crs = CRS.from_user_input(meta["crs"]) if meta["crs"] else None
    if info["driver"] == "GeoJSON" and path.suffix.lower() != ".zip":
        _check_nothing_skipped(path, len(wkb))
    return Rows(named_table(names, columns), np.arange(1, len(wkb) + 1), layer, wkb, crs)


def _check_shapefile(path: Path) -> None:
    """GDAL reads on without the attributes, or without the shapes that are cut off."""
    if not any(path.with_suffix(suffix).exists() for suffix in (".dbf", ".DBF")):
        raise CitytwinError(f"{path} lacks its .dbf file. Copy all files of that name together.")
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


def _choose_layer(path: Path, wanted: str | None) -> str:
    layers = {name: kind for name, kind in pyogrio.list_layers(path) if kind}
    if not layers:
        raise CitytwinError(f"{path} holds no shapes. Load a table without shapes as records.")
    if wanted:
        fitting = [name for name in layers if name_key(name) == name_key(wanted)]
    else:
        fitting = [n for n, kind in layers.items() if "Point" not in kind and "Line" not in kind]
        fitting = [name for name in fitting if name == "buurten"] or fitting  # the finest of CBS's
    if len(fitting) != 1:
        found = f"no layer {wanted}" if wanted else f"{len(fitting)} layers of polygons"
        raise CitytwinError(
            f"{path} has {found}. Name one with --layer. "
            f"Its layers: {listed(f'{name} ({kind})' for name, kind in layers.items())}."
        )
    return str(fitting[0])


def _column(values: np.ndarray, mend_text: bool) -> pa.Array:
    column = pa.array(values, from_pandas=True)
    if mend_text and column.type == pa.string():
        coded = column.dictionary_encode()
        texts = [fix_encoding(text) for text in coded.dictionary.to_pylist()]
        return pa.array(texts, pa.string()).take(coded.indices)
    return column


@contextmanager
def _offline() -> Iterator[None]:
    """GML schemas and VRT sources can be URLs. A proxy of no known scheme stops GDAL's fetches."""
    options = {"GDAL_HTTP_PROXY": "offline://none", "GDAL_HTTPS_PROXY": "offline://none"}
    before = {name: pyogrio.get_gdal_config_option(name) for name in options}
    pyogrio.set_gdal_config_options(options)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about geometry, which is checked row by row later
            yield
    finally:
        pyogrio.set_gdal_config_options(before)
