-- One row a building on a flood map: the deepest water at its footprint, of all files.
SELECT building_id, max(depth) AS above_ground
FROM (
    SELECT building_id, coalesce(max(under), max(beside)) AS depth
    FROM sampled GROUP BY building_id, source_id
)
GROUP BY building_id
