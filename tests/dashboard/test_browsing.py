"""The library side of Overview, Floors and Review."""

import math

import numpy as np
import pytest
import shapely
from shapely import affinity

from citytwin.browse import cameras, flags, shapes
from citytwin.browse.city import Filters, read_city
from citytwin.browse.colourings import COLOURINGS
from citytwin.browse.evidence import floor_levels, in_words, side_view
from citytwin.browse.overview import read_summary
from citytwin.browse.state import Busy, reading, stamp
from tests.files import box, scene, write_footprints, write_scan, write_text
from warehouse.writer_intent import intending_to_write

FLOORS, DISAGREEMENT, *_ = COLOURINGS


def ids(rows):
    return sorted(rows["building_id"])


def test_search_takes_an_id_or_words_in_any_order_and_a_house_number_whole(street):
    city = read_city(street)
    assert ids(city.search(" b1 ")) == ["b1"]
    assert ids(city.search("STREET 1, eglise")) == ["b1"]
    assert len(city.search("Église")) == 11
    assert city.search("(.*").empty


def test_filters_combine(street):
    city = read_city(street)
    assert ids(city.rows[city.passing(Filters(only_disagreeing=True))]) == ["b0", "b1", "b2"]
    assert city.passing(Filters(floors=(2, 2), uses=("unknown",))).all()
    assert not city.passing(Filters(floors=(3, 9), only_disagreeing=True)).any()


def test_an_unknown_value_gets_the_last_colour():
    labels = list(DISAGREEMENT.scale.legend)
    classes = DISAGREEMENT.scale.classify(np.array([-1, 0, 7, np.nan]))
    assert [labels[n] for n in classes] == ["1 fewer", "the same", labels[4], labels[-1]]


def test_a_block_in_plain_metres_keeps_its_size_and_lies_flat_when_filtered_out(street):
    city = read_city(street)
    passing = np.arange(12) == 0
    kept, left_out = shapes.blocks(city, np.array([0, 1]), FLOORS.scale, passing)
    assert np.ptp(kept["rings"][0], axis=0) * 111_320 == pytest.approx([10, 10], abs=0.02)
    assert (kept["height"], left_out["height"], left_out["class"]) == (5.5, shapes.FLAT, -1)


def test_courtyards_and_parts_are_drawn(street):
    shape = shapely.union(box(0, 0, 30, 30) - box(10, 10), box(50))
    found = shapes.outlines(read_city(street), [box(), shape])
    assert sorted((owner, len(rings)) for owner, rings in found) == [(0, 1), (1, 1), (1, 2)]


def test_squares_hold_every_building_and_the_share_that_disagrees(street):
    city = read_city(street)
    squares = shapes.squares(
        city, shapes.make_grid(city), DISAGREEMENT.for_areas, np.ones(12, bool)
    )
    assert [square["label"] for square in squares] == [
        f"Buildings: {count}\nRecords that disagree: {share}%"
        for count, share in [(3, 100), (2, 0), (3, 0), (2, 0), (2, 0)]
    ]
    assert ids(city.rows.iloc[city.nearest(squares[0]["place"], 3)]) == ["b0", "b1", "b2"]


def test_the_camera_moves_out_from_behind_a_tower(twin, tmp_path):
    house, tower = box(), box(-20, -25, 50, 20)
    path = write_footprints(tmp_path / "a.parquet", [house, tower], height=[6, 90])
    twin.load("buildings", path)
    twin.build("floors")
    city = read_city(twin)
    bearings = [
        cameras.facing(city, shape, height, pixels=500, least_span=90).bearing
        for shape, height in ((tower, 90), (house, 6))
    ]
    assert bearings == [-18, 72]  # from the south, and from the west


def test_a_turned_house_is_seen_across_its_long_side_and_above_its_ground(twin, tmp_path):
    house = affinity.rotate(box(0, 0, 20, 8), 30)
    twin.load("buildings", write_footprints(tmp_path / "house.gpkg", [house]))
    twin.load("points", write_scan(tmp_path / "scan.las", *scene({house: 11}, reach=(-10, 30))))
    view = side_view(twin, house, None)
    roof = view.points[view.points["part"] == "building"]
    assert view.length == pytest.approx(20)
    assert [roof["along"].min(), roof["along"].max()] == pytest.approx([0, 20], abs=0.3)
    assert set(roof["up"]) == {9}


def test_floor_lines_divide_the_height_and_an_absurd_record_has_none():
    assert floor_levels(9, 3) == [3, 6, 9]
    assert floor_levels(9, 9999) == floor_levels(None, 3) == floor_levels(9, np.nan) == []


def test_causes_are_put_in_words():
    assert in_words("use: use_class other, use other") == "use: other"
    assert in_words("footprint: area 61.6, perimeter 33") == "footprint: 61.6 m², 33 m around"
    assert in_words("roof_shape: flat") == "roof shape: flat"


def test_flags_come_worst_first_and_leave_the_list_when_decided(street):
    first, *others = flags.worst_first(street, flags.TO_DO, ())
    assert (first["building_id"], first["recorded_floors"], first["floors"]) == ("b0", 300, 2)
    assert [flag["building_id"] for flag in others] == ["b1", "b2"]
    street.review(first["flag_id"], "correct", floors=2, reviewer="Ada", seen=first)
    assert len(flags.worst_first(street, flags.TO_DO, ())) == 2
    assert flags.worst_first(street, (), ("contradictory",)) == []
    assert flags.read_tally(street).count(("corrected",)) == 1
    for extension, content in (("csv", b"b0"), ("xlsx", b"xl/workbook"), ("gpkg", b"b0")):
        assert content in flags.corrections_file(street.path, extension)


def test_a_load_changes_the_stamp_and_makes_the_overview_say_stale(street, tmp_path):
    before = stamp(street.path)
    summary = read_summary(street)
    assert (summary.counts, summary.records, summary.agreeing) == ({"Buildings": 12}, 12, 9)
    assert stamp(street.path) == before
    street.load("records", write_text(tmp_path / "r.csv", "id,floors\nb1,2\nb99,2\n"))
    assert stamp(street.path) != before
    summary = read_summary(street)
    assert summary.parts[["Results", "State"]].values.tolist() == [["Floors and flags", "stale"]]
    assert summary.rejects[["File", "Rows"]].values.tolist() == [["r.csv", 1]]


def test_a_long_read_gives_way_to_a_writer(street):
    with (
        pytest.raises(Busy),
        reading(street) as con,
        intending_to_write(street.path, deadline=math.inf),
    ):
        con.sql("SELECT sum(hash(range)) FROM range(100_000_000_000)").fetchall()
