-- One row a staged row that reject_rows.sql let through, with its values as they are stored.
SELECT
    staged.* EXCLUDE (wkb, extra_features, attributes),
    ST_GeomFromWKB(wkb) AS geom,
    other_floors,
    -- Patching an empty object drops the nulls, which would erase another source's values.
    nullif(json_merge_patch('{}', to_json(extra_features)), '{}') AS extra_features,
    nullif(json_merge_patch('{}', to_json(attributes)), '{}') AS attributes
FROM staged LEFT JOIN verdicts USING (row_number)
WHERE cause IS NULL
