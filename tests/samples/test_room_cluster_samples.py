"""Clusters of a real model's rooms follow what the rooms are used for."""

from benchmarks.clusters import agreement, listed_functions


def test_an_office_building_falls_into_few_clusters_that_follow_its_functions(samples, twin):
    twin.load("ifc", samples / "ifc/kit_institute.ifczip")
    twin.build("spaces")
    rooms = twin.sql("FROM space_clusters")
    assert rooms.cluster_id.max() <= 14
    assert agreement(rooms.space_id, rooms.cluster_id.to_numpy(), listed_functions(samples)) > 0.55
