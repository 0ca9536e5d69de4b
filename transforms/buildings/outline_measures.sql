-- One row a building: its shape, and how many others stand against it.
-- Boxes first, so that the costly distance is taken once a pair. The test stays out of the
-- WHERE clause: as a second join condition it would turn this into a nested loop.
-- GEOS, because DuckDB's own distance is 0 between shapes that have two edges on one line.
WITH shapes AS NOT MATERIALIZED (
    SELECT rowid AS n, geom, units IS DISTINCT FROM 0 AS counts FROM buildings
),

candidates AS MATERIALIZED (
    SELECT
        a.n AS a, b.n AS b, a.counts AS a_counts, b.counts AS b_counts,
        CASE WHEN a.n < b.n THEN ST_DWithin_GEOS(a.geom, b.geom, 0.1) END AS touch
    FROM (SELECT n, counts, geom, ST_Expand(geom, 0.1) AS box FROM shapes) AS a
    JOIN shapes AS b ON ST_Intersects_Extent(a.box, b.geom)
),

touching AS MATERIALIZED (
    SELECT a AS n, b AS other FROM candidates WHERE touch AND b_counts
    UNION ALL
    SELECT b, a FROM candidates WHERE touch AND a_counts
),

adjacent AS (SELECT n, count(*) AS adjacent_count FROM touching GROUP BY n),

contacts AS (
    SELECT touching.n, count(*) AS adjacent_count, max(adjacent.adjacent_count) > 1 AS in_row
    FROM touching LEFT JOIN adjacent ON adjacent.n = touching.other
    GROUP BY touching.n
),

-- Materialized, so that it is measured while the join is under way.
measures AS MATERIALIZED (
    SELECT
        rowid AS n,
        building_id,
        ST_Area(geom) AS area,
        ST_Perimeter(geom) AS perimeter,
        CASE
            WHEN ST_NPoints(geom) <= 5 THEN ST_NPoints(geom) - 1
            -- Each ring repeats its first corner.
            ELSE ST_NPoints(ST_SimplifyPreserveTopology(geom, 0.1)) - CASE
                WHEN ST_GeometryType(geom) = 'POLYGON' THEN 1 + ST_NInteriorRings(geom)
                ELSE ST_NGeometries(ST_Boundary(geom))
            END
        END AS vertex_count
    FROM buildings
)

SELECT
    measures.*, coalesce(adjacent_count, 0) AS adjacent_count, coalesce(in_row, false) AS in_row
FROM measures LEFT JOIN contacts USING (n)
