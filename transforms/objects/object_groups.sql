-- One row a group of like objects.
SELECT
    group_id,
    count(*) AS size,
    min(object_id) FILTER (is_exemplar) AS exemplar_id,
    max(joins_at) FILTER (joins_at <= getvariable('threshold')) AS largest_rmse,
    getvariable('threshold') AS threshold,
    median(height) AS height,
    median(length) AS length,
    median(width) AS width
FROM objects JOIN object_hierarchy USING (object_id)
GROUP BY group_id
ORDER BY group_id
