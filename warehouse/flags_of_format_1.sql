-- One row a flag of a format 1 warehouse, for known_flags, so that it takes reviews unbuilt.
SELECT
    flag_id, building_id, kind, score, reason, flags.geom, recorded_floors,
    coalesce(id_key, building_id) AS subject,
    'floors' AS topic,
    array_to_string(list_prepend(recorded_floors, other_floors), ', ') AS recorded_value,
    predicted.floors AS predicted_floors,
    coalesce(height_p70, height_max, height_min) AS judged_height,
    true AS is_raised,
    'new' AS unreviewed_status,
    (SELECT max(last_source_id) FROM runs) AS first_source_id,
    (SELECT max(run_id) FROM runs) AS last_run_id
FROM record_flags AS flags
LEFT JOIN buildings USING (building_id)
LEFT JOIN floor_predictions AS predicted USING (building_id)
LEFT JOIN building_features USING (building_id)
