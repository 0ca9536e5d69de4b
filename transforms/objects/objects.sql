-- One row an object: its shape, its groups, and the object most like it.
WITH cuts AS (
    SELECT object_id, coarse.group_id, fine.group_id AS subgroup_id
    FROM object_groups_at(getvariable('threshold')) AS coarse
    JOIN object_groups_at(0.75 * getvariable('threshold')) AS fine USING (object_id)
),
both_ways AS NOT MATERIALIZED (
    SELECT object_a AS object_id, object_b AS other_id, rmse FROM object_distances
    UNION ALL
    SELECT object_b, object_a, rmse FROM object_distances
),
nearest AS (
    SELECT object_id, min({'rmse': rmse, 'id': other_id}) AS best FROM both_ways GROUP BY object_id
),
within_group AS (
    -- Whole micrometres add up alike in any order, so that ties fall the same way in every build.
    SELECT both_ways.object_id, sum((rmse * 1e6)::BIGINT) AS summed
    FROM both_ways
    JOIN cuts AS own USING (object_id)
    JOIN cuts AS other ON other.object_id = other_id AND other.group_id = own.group_id
    GROUP BY ALL
)
SELECT
    object_id, geom, ground_z, height, length, width, point_count, group_id, subgroup_id,
    if(group_id IS NULL, NULL,
       row_number() OVER (PARTITION BY group_id ORDER BY summed, object_id) = 1) AS is_exemplar,
    best.id AS most_similar_id,
    best.rmse AS most_similar_rmse
FROM object_shapes
LEFT JOIN cuts USING (object_id)
LEFT JOIN nearest USING (object_id)
LEFT JOIN within_group USING (object_id)
ORDER BY object_id
