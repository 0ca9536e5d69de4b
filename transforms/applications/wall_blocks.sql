-- One row a building: its latest solid, and the block that stands in where it has none.
SELECT
    buildings.rowid AS n,
    building_id,
    if(wall_area_lod2 IS NULL, NULL, latest) AS solid,
    features.ground_z,
    -- Half of a pitched roof lies below its median, so that is also the mean height of a gable.
    coalesce(height_p50, height_p70, (height_min + height_max) / 2, height_max, height_min) AS height
FROM buildings
JOIN building_features AS features USING (building_id)
LEFT JOIN (
    SELECT id_key, arg_max(rowid, source_id) AS latest FROM solids GROUP BY id_key
) USING (id_key)
