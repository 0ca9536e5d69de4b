"""Room graphs of real IFC exports. Each is parsed once, into one warehouse."""

import re
import zipfile

import networkx as nx
import pytest

import citytwin
from tests.files import column, rows
from tests.ifc_files import build_edges

PAIRED = {"kit_institute_ifc2sb": 232, "digitalhub_ifc2sb": 168}


def text_of(samples, model):
    with zipfile.ZipFile(samples / "ifc" / f"{model}.ifczip") as archive:
        return archive.read(archive.namelist()[0]).decode("latin-1")


def stated_pairs(text):
    """Read from the text, so that the truth owes nothing to the reader."""
    rooms = dict(re.findall(r"(#\d+)= ?IFCSPACE\('(.{22})'", text))
    boundary = r"(#\d+)= ?IFCRELSPACEBOUNDARY2NDLEVEL\(.*,(#\d+)(?:,[^,]+){5},(#\d+)\);"
    sides = {own: (rooms.get(room), other) for own, room, other in re.findall(boundary, text)}
    pairs = {frozenset((room, sides.get(other, [None])[0])) for room, other in sides.values()}
    return {pair for pair in pairs if len(pair - {None}) == 2}


@pytest.fixture(scope="module")
def models(samples, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    paths = [path for path in (samples / "ifc").glob("*.ifczip") if path.stem not in PAIRED]
    for model in PAIRED:
        text = re.sub(r"(BOUNDARY2NDLEVEL\(.*,)#\d+\);", r"\1$);", text_of(samples, model))
        paths.append(folder / f"{model}.ifc")
        paths[-1].write_bytes(text.encode("latin-1"))
    with citytwin.open(folder / "models.duckdb") as twin:
        report = twin.load("ifc", paths)
        assert (report.loaded, report.rejected) == (469, 0)
        yield twin, build_edges(twin)


@pytest.mark.parametrize("model", PAIRED)
def test_adjacency_agrees_with_hidden_pairings(models, samples, model):
    twin, _ = models
    truth = stated_pairs(text_of(samples, model))
    assert len(truth) == PAIRED[model]
    told = f"SELECT count(other_global_id) FROM space_boundaries WHERE model = '{model}'"
    assert column(twin, told) == [0]
    edges = rows(twin, f"FROM space_edges WHERE starts_with(space_a, '{model}:')")
    found = {frozenset((a[-22:], b[-22:])) for a, b, *_ in edges}
    precision, recall = (len(found & truth) / len(each) for each in (found, truth))
    assert min(precision, recall) >= 0.95


def test_three_exports_of_the_duplex_give_one_graph_of_two_homes(models):
    _, edges = models
    assert edges["duplex"] == edges["duplex_2nd"] == edges["duplex_nosb"]
    access = nx.Graph(edge[:2] for edge in edges["duplex"] if edge[3])
    assert [len(home) for home in nx.connected_components(access)] == [10, 10]


def test_storeys_above_ground_are_those_of_the_drawings(models):
    counts = {"office_a": 2, "digitalhub": 2, "fzk_haus": 2, "duplex": 2, "kit_institute": 4}
    counts |= {"smarthome_flat": None, "pcert_house": None}
    found = dict(rows(models[0], "SELECT model, storeys_above_ground FROM ifc_models"))
    assert {model: found[model] for model in counts} == counts


def test_only_the_site_that_was_placed_by_its_author_is_trusted(models):
    assert column(models[0], "SELECT model FROM ifc_models WHERE site_is_trusted") == ["fzk_haus"]
