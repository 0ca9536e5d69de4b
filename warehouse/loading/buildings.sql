-- One row a building with a footprint: for each column, the value of the source that ranks
-- highest among those that have one. Units and registers outrank footprints, and a later file
-- an earlier one. It gives the part from first_key up to next_key, which is NULL in the last.
WITH given_rows AS NOT MATERIALIZED (
    FROM building_rows
    WHERE id_key >= getvariable('first_key')
        AND (getvariable('next_key') IS NULL OR id_key < getvariable('next_key'))
),

unit_totals AS (
    SELECT
        id_key,
        max(source_id) AS source_id,
        count(*) AS units,
        -- A sum with a unit missing would pass for a measurement.
        CASE WHEN count(net_area) = count(*) THEN round(kahan_sum(net_area), 3) END AS net_area,
        array_to_string(list_sort(list(DISTINCT use) FILTER (use IS NOT NULL)), ',') AS use,
        CASE WHEN min(use_class) = max(use_class) THEN min(use_class)
            WHEN count(use_class) > 0 THEN 'mixed'
        END AS use_class
    FROM current_units
    WHERE id_key >= getvariable('first_key')
        AND (getvariable('next_key') IS NULL OR id_key < getvariable('next_key'))
    GROUP BY id_key
),

ranked AS NOT MATERIALIZED (
    SELECT
        *,
        (geom IS NULL)::BIGINT * 4294967296 + source_id AS rank,
        -- Heights are above one file's ground, so one file gives them all: the latest with a
        -- typical height or a solid, else the latest with any.
        CASE
            WHEN height IS NOT NULL OR has_solid THEN 4294967296 + source_id
            WHEN coalesce(height_max, height_p50, height_min, roof_min_z, roof_max_z) IS NOT NULL
                THEN source_id
        END AS rank_for_heights
    FROM (FROM given_rows UNION ALL BY NAME FROM unit_totals)
    LEFT JOIN (SELECT source_id, id_key, true AS has_solid FROM solids) USING (source_id, id_key)
),

merged AS (
    SELECT
        id_key,
        arg_min(building_id, rank) AS building_id,
        arg_max(COLUMNS('^(geom|address|year|use|use_class|units|net_area)$'), rank),
        -- Renamed, so that a join with the features or the predictions has one of each name.
        arg_max(COLUMNS('^(floors|roof_shape)$'), rank) AS "given_\1",
        arg_max_null(COLUMNS('^(height.*|roof_.*_z)$'), rank_for_heights)
            FILTER (rank_for_heights IS NOT NULL) AS "given_\1",
        arg_max(ground_z, (coalesce(rank_for_heights, 0), rank)) AS given_ground_z,
        flatten(list(list_append(other_floors, floors))) AS all_floors,
        list_sort(list((rank, extra_features)) FILTER (extra_features IS NOT NULL)) AS features,
        list_sort(list((rank, attributes)) FILTER (attributes IS NOT NULL)) AS others
    FROM ranked
    GROUP BY id_key
)

SELECT
    * EXCLUDE (all_floors, features, others),
    nullif(list_sort(list_distinct(list_filter(all_floors, lambda n: n <> given_floors))), [])
        AS other_floors,
    list_reduce([row[2] FOR row IN features], lambda a, b: json_merge_patch(a, b))
        AS extra_features,
    list_reduce([row[2] FOR row IN others], lambda a, b: json_merge_patch(a, b)) AS attributes
FROM merged
WHERE geom IS NOT NULL
ORDER BY building_id
