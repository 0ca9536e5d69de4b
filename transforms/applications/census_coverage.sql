-- One row a neighbourhood near loaded buildings: the share of its land that lies among them.
-- That is within 30 m of the convex hull of those within about 250 m, so parks count.
WITH boxes AS (
    SELECT
        floor(min(west) / 150) AS x, floor(min(south) / 150) AS y,
        ST_MakeEnvelope(min(west), min(south), max(east), max(north)) AS box
    FROM (
        SELECT
            ST_XMin(geom) AS west, ST_YMin(geom) AS south,
            ST_XMax(geom) AS east, ST_YMax(geom) AS north
        FROM buildings
    )
    GROUP BY floor(west / 50), floor(south / 50)
),

clumps AS MATERIALIZED (  -- far fewer shapes, with the same hull
    SELECT ST_ConvexHull(ST_Collect(list(box))) AS clump FROM boxes GROUP BY x, y
),

surroundings AS MATERIALIZED (
    SELECT census_id, ST_Buffer(ST_ConvexHull(land), 250, 2) AS around
    FROM census_nesting
    WHERE ST_Area(land) > 0
),

hulls AS (
    SELECT census_id, ST_Buffer(ST_ConvexHull(ST_Collect(list(clump))), 30) AS hull
    FROM clumps JOIN surroundings ON ST_Intersects(around, clump)
    GROUP BY census_id
)

SELECT census_id, round(ST_Area(ST_Intersection(land, hull)) / ST_Area(land), 4) AS coverage
FROM census_nesting JOIN hulls USING (census_id)
