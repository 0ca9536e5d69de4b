-- One row a building in a neighbourhood: its figures. Where areas nest, the smallest counts.
SELECT
    building_id,
    census_id,
    coalesce(population_density, population / (size / 1e6)) AS population_density,
    multi_household,
    cafes
FROM (SELECT building_id, ST_Point(x, y) AS centre FROM footprint_measures)
JOIN (SELECT *, ST_Area(geom) AS size FROM census) ON ST_Intersects(geom, centre)
QUALIFY row_number() OVER (PARTITION BY building_id ORDER BY size, id_key) = 1
