-- One row a 50 m square in which buildings begin: the box around them. Far fewer than footprints.
SELECT ST_MakeEnvelope(min(west), min(south), max(east), max(north)) AS box
FROM (
    SELECT
        ST_XMin(geom) AS west, ST_YMin(geom) AS south, ST_XMax(geom) AS east, ST_YMax(geom) AS north
    FROM buildings
)
GROUP BY floor(west / 50), floor(south / 50)
