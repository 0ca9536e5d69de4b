-- One row two buildings whose boxes come within 0.1 m.
-- A solid of several parts is paired with itself, for the walls between those.
WITH near AS MATERIALIZED (
    -- The test stays out of the join, which it would turn into a nested loop.
    SELECT a.n AS a, b.n AS b, sign(b.n - a.n) AS rank
    FROM (SELECT rowid AS n, ST_Expand(geom, 0.1) AS box FROM buildings) AS a
    JOIN (SELECT rowid AS n, geom FROM buildings) AS b ON ST_Intersects_Extent(box, geom)
)

SELECT a, b FROM near WHERE rank = 1
UNION ALL
SELECT n, n FROM wall_blocks JOIN solids ON solid = solids.rowid
WHERE NOT regexp_full_match(coalesce(surfaces, ''), '[^G?]*G[^G?]*')
ORDER BY 1, 2
