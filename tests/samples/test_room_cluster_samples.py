"""A real model's clusters and suggestions follow what its rooms are used for."""


def test_an_office_building_is_clustered_and_predicted_by_its_functions(samples, twin):
    twin.load("ifc", samples / "ifc/kit_institute.ifczip")
    twin.load("functions", samples / "ifc/functions.csv")
    twin.build("spaces")
    [scores] = twin.evaluate("spaces").scores.itertuples()
    assert scores.clusters <= 2 * scores.functions
    assert scores.nmi > 0.6
    assert scores.accuracy > 0.85
