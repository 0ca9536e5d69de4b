-- One row a building_id that a query selects, in the query's order, with its shapes and attributes.
-- `selected` has the query's building_id, its attributes column as `given`, and the others as `own`.
WITH firsts AS (
    SELECT
        building_id,
        count(*) AS row_count,
        min(position) AS position,
        arg_min_null(given, position) AS given,
        arg_min(own, position) AS own
    FROM (SELECT *, row_number() OVER () AS position FROM selected)
    GROUP BY building_id
),

latest_solids AS (
    FROM solids
    SEMI JOIN (SELECT id_key, max(source_id) AS source_id FROM solids GROUP BY id_key)
        USING (id_key, source_id)
)

SELECT
    building_id,
    row_count,
    ST_AsWKB(buildings.geom) AS footprint,
    ST_AsWKB(latest_solids.geom) AS faces,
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
FROM firsts
LEFT JOIN buildings USING (building_id)
LEFT JOIN latest_solids USING (id_key)
LEFT JOIN building_features USING (building_id)
LEFT JOIN floor_predictions USING (building_id)
ORDER BY position
