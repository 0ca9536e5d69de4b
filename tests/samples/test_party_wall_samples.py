from tests.files import rows


def test_limburgs_party_walls_are_the_publishers(twin, samples):
    twin.load("buildings", samples / "buildings/3dbag/limburg.city.json")
    twin.build("floors")
    query = """
        SELECT count(*), avg(coalesce(abs(party_wall_area / theirs - 1) <= 0.1, false)::INTEGER)
        FROM building_energy JOIN (
            SELECT building_id, (attributes->>'b3_opp_scheidingsmuur')::DOUBLE AS theirs
            FROM buildings
        ) USING (building_id)
        WHERE theirs > 0 OR party_wall_area > 0
    """
    attached, close = rows(twin, query)[0]
    assert attached > 300 and close >= 0.9
