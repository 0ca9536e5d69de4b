-- One row an object of a hierarchy: its group at a cut, numbered from 1, the largest first.
-- The names in braces are filled in by objects.py.
WITH runs AS (
    SELECT object_id, sum((joins_at <= {cut}) IS NOT true) OVER (ORDER BY position) AS run
    FROM {hierarchy}
),
sized AS (
    SELECT object_id, count(*) OVER run AS size, min(object_id) OVER run AS first_id
    FROM runs WINDOW run AS (PARTITION BY run)
)
SELECT object_id, dense_rank() OVER (ORDER BY size DESC, first_id)::INTEGER AS group_id
FROM sized
