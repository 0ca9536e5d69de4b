"""Whether a use is a home: residential, mixed or other."""

import re
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from warehouse.loading.values import plain

# BAG, BD TOPO, CityGML (1000), ALKIS, and the usual English words.
HOME = re.compile(
    r"woonfunctie|r[ée]sidentiel|1000|31001_10[0-2]\d"
    r"|(?!non|mixed).*(residential|dwelling|family).*|(town|row|farm)?[ _]?(house|home)s?|housing"
    r"|(semi[ _-]?)?detached([ _]house)?|terraced?([ _]house)?|apartments?([ _]\w+)?|flats?"
    r"|bungalow|cottage|villa|duplex|maisonette|condo(minium)?|dormitory"
)
MIXED = re.compile(r"mixed([ _-]?(use|residential))?|1080|31001_11[0-3]\d")
UNKNOWN = re.compile(r"indiff[ée]renci[ée]|unknown|onbekend|yes|31001_9998|")
ANNEX = "annexe"  # a house with its garage is not mixed


def use_classes(uses: pa.Array, second: pa.Array, homes: Sequence[str]) -> pa.Array:
    """Each row's class. All NULL if no use is a known home, since then the codes mean nothing."""
    uses = pc.coalesce(pc.binary_join_element_wise(uses, second, ","), uses)
    coded = uses.dictionary_encode()
    named = {_code(home) for home in homes}
    classes = [_use_class(use, named) for use in coded.dictionary.to_pylist()]
    if not {"residential", "mixed"} & set(classes):
        return pa.nulls(len(uses), pa.string())
    return pa.array(classes, pa.string()).take(coded.indices)


def _code(use: str) -> str:
    return re.sub(r"^0*(\d+)(\.0)?$", r"\1", plain(use).strip(" ."))


def _use_class(use: str, named: set[str]) -> str | None:
    if _code(use) in named:
        return "residential"
    parts = [_code(part) for part in re.split(r"[,;]", use)]
    parts = [part for part in parts if not UNKNOWN.fullmatch(part)]
    if not parts:
        return None
    is_home = [part in named if named else bool(HOME.fullmatch(part)) for part in parts]
    if any(is_home):
        alone = all(home or part == ANNEX for home, part in zip(is_home, parts, strict=True))
        return "residential" if alone else "mixed"
    return "mixed" if not named and any(map(MIXED.fullmatch, parts)) else "other"
