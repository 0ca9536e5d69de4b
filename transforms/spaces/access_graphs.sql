-- One row a model: its rooms, the pairs that one can walk between, and its entrances and stairs.
WITH rooms AS (
    SELECT space_id, model, entrance_count > 0 AS has_entrance,
        stair_count > 0 OR space_id IN (
            SELECT unnest([space_a, space_b]) FROM space_edges WHERE kind = 'stair'
        ) AS has_stair,
        row_number() OVER (PARTITION BY model ORDER BY space_id) - 1 AS place
    FROM spaces JOIN room_measures USING (space_id)
), walks AS (
    SELECT a.model, list([a.place, b.place]) AS pairs
    FROM space_edges
    JOIN rooms AS a ON a.space_id = space_a
    JOIN rooms AS b ON b.space_id = space_b
    WHERE accessible
    GROUP BY a.model
)
SELECT list(space_id ORDER BY place), coalesce(any_value(pairs), []),
    list(has_entrance ORDER BY place), list(has_stair ORDER BY place)
FROM rooms LEFT JOIN walks USING (model)
GROUP BY model
