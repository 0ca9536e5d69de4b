-- One row a building in `wanted_bodies`: what its walls are made from.
WITH chosen AS MATERIALIZED (
    SELECT n, solid, ground_z, height FROM wall_blocks SEMI JOIN wanted_bodies USING (n)
),

faces AS MATERIALIZED (
    SELECT n, ST_AsWKB(geom) AS solid, surfaces FROM solids JOIN chosen ON solid = solids.rowid
)

SELECT n, ST_AsWKB(geom) AS footprint, ground_z, height, faces.solid, surfaces
FROM buildings JOIN chosen ON n = buildings.rowid LEFT JOIN faces USING (n)
