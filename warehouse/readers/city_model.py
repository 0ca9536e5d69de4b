"""A building of a city model, as the readers of CityJSON, CityGML and BAG hand it on."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from warehouse.crs import FARTHEST

LETTERS = {"RoofSurface": "R", "WallSurface": "W", "GroundSurface": "G"}

Values = dict[str, Any]


class Faces(NamedTuple):
    xyz: np.ndarray
    ring_sizes: list[int]
    ring_counts: list[int]  # for each face; its first ring is the outer one
    letters: str


@dataclass
class Building:
    id: str | None
    attributes: Values = field(default_factory=dict)
    # For the building itself and then each part, its faces at LoD 0, 1 and 2 (or higher).
    parts: list[dict[int, Faces]] = field(default_factory=list)
    problem: str | None = None

    @contextmanager
    def checked(self) -> Iterator[None]:
        """Keep what is wrong with one building from failing its file."""
        try:
            yield
            if not all(abs(f.xyz).max() < FARTHEST for part in self.parts for f in part.values()):
                raise ValueError("coordinates that are not numbers, or on no map")
        except (ValueError, TypeError, LookupError, AttributeError, OverflowError) as error:
            self.parts, self.problem = [], f"cannot be read ({error})"

    def inherit(self, attributes: Values) -> None:
        """Add the attributes of a part. A building is as tall as its tallest part."""
        for name, value in attributes.items():
            own = self.attributes.get(name)
            is_tall = name in ("storeysAboveGround", "measuredHeight")
            if name == "roofType" and own not in (None, value):
                self.attributes[name] = f"{own},{value}"  # which is no one shape
            elif own is None or (is_tall and (plausible(value) or 0) > (plausible(own) or 0)):
                self.attributes[name] = value


def address_line(fields: Mapping[str, Any]) -> str | None:
    """'Street 1, 1234 Town' from xAL's names, else every field as it comes."""
    texts = {name.lower(): str(v) for name, v in fields.items() if isinstance(v, str | int)}
    street = [texts.get(name) for name in ("thoroughfarename", "thoroughfarenumber")]
    town = [texts.get(n) for n in ("postalcode", "postalcodenumber", "postcode", "localityname")]
    lines = [" ".join(filter(None, line)) for line in (street, town)]
    return ", ".join(filter(None, lines if street[0] else texts.values())) or None


def plausible(value: Any) -> float | None:
    with suppress(TypeError, ValueError, OverflowError):
        return float(value) if value is not None and abs(float(value)) < 9999 else None
    return None
