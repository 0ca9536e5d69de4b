"""Room graphs of real IFC exports."""

import re
import zipfile

import networkx as nx
import pytest

from tests.files import column, rows
from tests.ifc_files import build_edges


@pytest.mark.parametrize("model", ["kit_institute_ifc2sb", "digitalhub_ifc2sb"])
def test_adjacency_agrees_with_hidden_pairings(twin, samples, tmp_path, model):
    path = samples / "ifc" / f"{model}.ifczip"
    twin.load("ifc", path)
    paired = """SELECT space_id, other_global_id FROM space_boundaries
        WHERE other_global_id IN (SELECT global_id FROM spaces)"""
    truth = {frozenset((a[-22:], b)) for a, b in rows(twin, paired) if a[-22:] != b}
    with zipfile.ZipFile(path) as archive:
        text = archive.read(archive.namelist()[0])
    hidden = tmp_path / "hidden.ifc"
    hidden.write_bytes(re.sub(rb"(IFCRELSPACEBOUNDARY2NDLEVEL\(.*,)#\d+\);", rb"\1$);", text))
    twin.load("ifc", hidden, replace=True)
    assert column(twin, "SELECT count(other_global_id) FROM space_boundaries") == [0]
    build_edges(twin)
    found = {frozenset((a[-22:], b[-22:])) for a, b, *_ in rows(twin, "FROM space_edges")}
    assert len(found & truth) >= 0.95 * max(len(found), len(truth))


def test_three_exports_of_the_duplex_give_one_graph_of_two_homes(twin, samples):
    graphs = []
    for model in ("duplex", "duplex_2nd", "duplex_nosb"):
        twin.load("ifc", samples / "ifc" / f"{model}.ifczip", replace=True)
        graphs.append(build_edges(twin))
    assert graphs[0] == graphs[1] == graphs[2]
    access = nx.Graph(edge[:2] for edge in graphs[0] if edge[3])
    assert [len(home) for home in nx.connected_components(access)] == [10, 10]


def test_storeys_above_ground_are_those_of_the_drawings(twin, samples):
    counts = {"office_a": 2, "digitalhub": 2, "fzk_haus": 2, "duplex": 2, "kit_institute": 4}
    counts |= {"smarthome_flat": None, "pcert_house": None}
    twin.load("ifc", [samples / "ifc" / f"{model}.ifczip" for model in counts])
    assert dict(rows(twin, "SELECT model, storeys_above_ground FROM ifc_models")) == counts
