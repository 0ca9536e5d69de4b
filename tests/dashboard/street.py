"""A street of twelve two-storey houses, in plain metres, with three wrong records."""

import citytwin
from tests.files import box, write_footprints

MARKUP = (
    '<img src="/loaded.png"> ![a](/loaded.png) **bold** [b](/link) www.a.test :red[c] :smile: $x$'
)


def build_street(folder):
    """The flags are b0, b1 and b2, in that order or with equal scores. b0's address is MARKUP."""
    footprints = write_footprints(
        folder / "street.shp",
        [box(20 * n) for n in range(12)],
        height=[5.5] * 12,
        floors=[300, 40, 20] + [2] * 9,
        address=[MARKUP, *(f"{n} Église Street" for n in range(1, 12))],
    )
    footprints.with_suffix(".prj").unlink()
    twin = citytwin.open(folder / "street.duckdb")
    twin.load("buildings", footprints, crs="local")
    twin.build("floors")
    return twin
