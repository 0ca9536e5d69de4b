-- One row a building in `selected`, with its shapes and attributes.
-- `selected` has a query's building_id, its attributes column as `given`, and the others as `own`.
WITH chosen AS MATERIALIZED (
    SELECT building_id, id_key, geom, given_floors
    FROM buildings SEMI JOIN selected USING (building_id)
),

latest AS (
    SELECT id_key, max(source_id) AS source_id
    FROM solids SEMI JOIN chosen USING (id_key)
    GROUP BY id_key
)

SELECT
    position,
    building_id,
    ST_AsWKB(chosen.geom) AS footprint,
    ST_AsWKB(models.geom) AS faces,
    surfaces,
    ground_z,
    coalesce(height_p70, height_p50, height_max, height_min) AS height,
    -- Each object overrules those before it, and a NULL takes an attribute away.
    json_merge_patch(
        coalesce(given, '{}'),
        to_json({
            building_id: building_id,
            floors: floors,
            floors_exact: round(floors_exact, 3),
            floors_low: floors_low,
            floors_high: floors_high,
            confidence: round(confidence, 3),
            recorded_floors: given_floors,
            storeysAboveGround: coalesce(
                reviewed,
                try_cast(own ->> 'floors' AS INTEGER),
                floors,
                CASE WHEN given_floors > 0 THEN given_floors END
            ),
            measuredHeight: round(height_max, 3),
            ground_z: round(ground_z, 3),
            height_min: round(height_min, 3),
            height_p50: round(height_p50, 3),
            height_p70: round(height_p70, 3),
            height_max: round(height_max, 3),
            height_source: height_source,
            exported_by: 'citytwin'
        }),
        own
    )::VARCHAR AS attributes
FROM selected
JOIN chosen USING (building_id)
LEFT JOIN (FROM solids SEMI JOIN latest USING (id_key, source_id)) AS models USING (id_key)
LEFT JOIN (FROM building_features SEMI JOIN chosen USING (building_id)) USING (building_id)
LEFT JOIN (SELECT building_id, floors AS reviewed FROM reviewed_floors) USING (building_id)
LEFT JOIN (FROM floor_predictions SEMI JOIN chosen USING (building_id)) USING (building_id)
