"""Footprints where the scan shows none, and roofs where the footprints show none."""

import pickle
import shutil

import numpy as np
import pyarrow as pa
import pytest
import shapely

from citytwin import Twin
from ml.geometry.structures import measure_surroundings, whole_structures
from tests.files import X, Y, box, column, rows, scene, write_footprints, write_scan
from transforms.cell_work import Job
from transforms.cells import Cell
from transforms.checks.scan_cover import MARGIN, cover_cell

# Two rows of houses, 50 m apart. The cases lie between them.
HOUSES = [box(x, y) for x in range(0, 100, 15) for y in (0, 60)]
FAR = 3000  # m, so in another map cell
PLOTS = {
    "gone": box(0, 14),
    "undated": box(15, 14),
    "new": box(30, 14),
    "dark roof": box(45, 14, 5, 8),
    "water": box(60, 14),
    "glass": box(75, 14),
    "at the edge": box(105, 14),
    "outside": box(130, 14),
    "far": box(FAR, 14),
}
YEARS = {"undated": None, "new": 2020}
BARN, LORRY, TREE = box(26, 40, 8, 10), box(45, 40, 16, 2.55), box(75, 40, 9, 9)
EAVES, BEYOND = box(0, 58.5, 100, 1.5), box(40, 76)
ROOFS = dict.fromkeys([*HOUSES, BARN, EAVES, BEYOND], 6)
FLAGS = "SELECT kind, building_id, status FROM record_flags ORDER BY ALL"
PLACE = "SELECT flag_id, status FROM record_flags WHERE kind = 'unregistered'"


def district(seed=0, density=6, shift=0.0):
    """x, y, z, classes. The ground rises 5% to the east."""
    random = np.random.default_rng(seed)
    x, y = random.uniform((X - 5, Y - 5), (X + 110, Y + 90), (int(115 * 95 * density), 2)).T
    z, classes = random.normal(0, 0.02, len(x)), np.full(len(x), 2, dtype=np.uint8)
    for shape, height, kind in (
        *((shape, height, 6) for shape, height in ROOFS.items()),
        (LORRY, 4, 1),
        (TREE, random.uniform(4, 12, len(x)), 5),
        (PLOTS["water"], 0, 9),
        (PLOTS["glass"], 4 * (random.random(len(x)) < 0.6), 1),
    ):
        hit = shapely.contains_xy(shape, x, y) & ((height > 0) | (kind == 9))
        z, classes[hit] = np.where(hit, z + height, z), kind
    x[(x < X + 12) & (y > Y + 12) & (y < Y + 26) & (random.random(len(x)) < 0.5)] += FAR
    seen = ~shapely.contains_xy(PLOTS["dark roof"], x, y)
    return x[seen] + shift, y[seen], (z + 0.05 * (x - X))[seen], classes[seen]


def load_footprints(twin, **more):
    shapes = {f"h{i}": shape for i, shape in enumerate(HOUSES)} | PLOTS | more
    years = [YEARS.get(name, 1990) for name in shapes]
    path = twin.path.with_name("a.parquet")
    write_footprints(path, list(shapes.values()), id=list(shapes), year=years)
    twin.load("buildings", path, replace=True)


def rescan(twin, points, **options):
    path = write_scan(twin.path.with_name("a.las"), *points)
    twin.load("points", path, replace=True, **options)
    twin.build("floors")


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    twin = Twin(tmp_path_factory.mktemp("district") / "first.duckdb")
    load_footprints(twin)
    rescan(twin, district(), date="2020-03-01")
    return twin


@pytest.fixture
def flagged(twin, first):
    shutil.copy(first.path, twin.path)
    return twin


def test_only_the_bare_plots_and_the_barn_are_flagged_without_any_register(first):
    assert rows(first, FLAGS) == [
        ("demolished", "far", "new"),
        ("demolished", "gone", "new"),
        ("demolished", "undated", "new"),
        ("unregistered", None, "new"),
    ]
    _, gone, undated, barn = first.sql("FROM record_flags ORDER BY building_id").itertuples()
    assert gone.score == pytest.approx(2 * undated.score, abs=0.03)
    assert "no year" in undated.reason
    assert barn.geom.symmetric_difference(BARN).area < 4
    assert "a roof of 80 m², 6." in barn.reason


def test_reviews_hold_through_an_unclassified_rescan_that_moves_the_barn(flagged):
    [(barn, _)] = rows(flagged, PLACE)
    flagged.review(barn, "correct")
    flagged.review("gone", "confirm")
    x, y, z, classes = district(seed=1, shift=-0.6)  # its middle was at the edge of a 10 m square
    rescan(flagged, (x, y, z, 0 * classes))
    assert rows(flagged, PLACE) == [(barn, "corrected")]
    statuses = dict(rows(flagged, "SELECT building_id, status FROM record_flags"))
    assert (statuses["gone"], statuses["undated"]) == ("dismissed", "open")
    [reason] = column(flagged, "SELECT reason FROM record_flags WHERE building_id = 'new'")
    assert "The scan has no date" in reason

    load_footprints(flagged, barn=BARN)
    assert "Reused 1 of 2 map cells" in repr(flagged.build("floors")).split("footprint_squares")[1]
    assert rows(flagged, PLACE) == [(barn, "resolved")]
    assert column(flagged, "SELECT status FROM record_flags WHERE building_id = 'far'") == ["open"]
    assert rows(flagged, "SELECT kind, status FROM corrections") == [("unregistered", "resolved")]


def test_only_the_register_resolves_and_only_a_later_scan_reopens(flagged, tmp_path):
    decided = "SELECT building_id, status FROM record_flags WHERE review_number > 0 ORDER BY 1"
    flagged.review("gone", "correct")
    flagged.review("undated", "confirm")
    elsewhere = write_scan(tmp_path / "other.las", *scene({}, reach=(500, 520)))
    flagged.load("points", elsewhere, replace=True)
    flagged.build("floors")
    assert rows(flagged, decided) == [("gone", "corrected"), ("undated", "dismissed")]
    assert column(flagged, "SELECT building_id FROM building_floors WHERE homes = 0") == ["gone"]
    rescan(flagged, district(), date="2026-05-01")
    assert rows(flagged, decided) == [("gone", "corrected"), ("undated", "reopened")]


def surveyed(points, cells):
    """The covered structures, and each footprint's open squares, without a warehouse."""
    shapes = np.array([*HOUSES, *PLOTS.values()])
    x, y, z, classes = points
    columns = {"x": x, "y": y, "z": z, "classification": classes, "last_return": x > 0}
    footprints = pa.table({"building_id": range(len(shapes)), "wkb": shapely.to_wkb(shapes)})
    results = []
    for cell in cells:
        job = Job(cell, cell.box(MARGIN), footprints)
        seen = (x >= job.box[0]) & (y >= job.box[1]) & (x <= job.box[2]) & (y <= job.box[3])
        task = (cover_cell, {name: values[seen] for name, values in columns.items()}, job)
        function, *arguments = pickle.loads(pickle.dumps(task))
        results += filter(None, [function(*arguments)])
    counts, pieces = (pa.concat_tables(each).to_pandas() for each in zip(*results, strict=True))
    pieces = {name: values.to_numpy() for name, values in pieces.items()}
    roofs = whole_structures(pieces | {"shape": shapely.from_wkb(pieces["wkb"])})["shape"]
    found = measure_surroundings(roofs, shapes)
    kept = (found["covered_share"] > 0.5) & (found["width"] >= 3.5)
    return roofs[kept].tolist(), counts.groupby("building_id")["open_squares"].sum()


WHOLE = [Cell(X - 64, Y - 64, 256)]
STEPS = range(0, 160, 32)


@pytest.mark.parametrize("seed", range(2))
def test_cell_borders_change_nothing(seed):
    dx, dy = np.random.default_rng(seed).integers(1, 7, 2)
    cells = [Cell(X - 38 + dx + i, Y - 24 + dy + j, 32) for i in STEPS for j in STEPS]
    points = district(seed)
    (whole, counts), (cut, cut_counts) = (surveyed(points, c) for c in (WHOLE, cells))
    assert len(whole) == 1 and whole == cut
    assert counts.tolist() == cut_counts.tolist()


@pytest.mark.parametrize("density", [1.5, 15])
@pytest.mark.parametrize("has_building_class", [True, False])
def test_the_barn_is_found_at_any_density_but_no_tree_or_lorry(density, has_building_class):
    x, y, z, classes = district(density=density)
    classes = classes if has_building_class else np.where(classes == 2, 2, 1).astype(np.uint8)
    [found], _ = surveyed((x, y, z, classes), WHOLE)
    assert found.symmetric_difference(BARN).area < 0.3 * BARN.area


@pytest.mark.parametrize(
    ("corners", "is_covered"),
    [
        ([(x, y) for x in range(0, 200, 15) for y in (75, 125)], True),
        ([(x, y) for x in (0, 15, 30, 170, 185, 200) for y in range(0, 200, 15)], False),  # parts
        ([c for n in range(0, 250, 15) for c in ((n, 50), (50, n))], False),  # in the bend of an L
    ],
)
def test_the_covered_area_is_no_convex_hull(corners, is_covered):
    found = measure_surroundings(
        np.array([box(100, 100)]), np.array([box(*corner) for corner in corners])
    )
    assert found["covered_share"].tolist() == [is_covered]


def test_a_canopy_overhangs_and_a_house_as_narrow_fills_a_gap():
    found = measure_surroundings(
        np.array([box(0, -3, 10, 3), box(10, 0, 3, 10)]), np.array([box(), box(13)])
    )
    assert found["overhang_share"][0] > 0.9 and found["overhang_share"][1] < 0.2
