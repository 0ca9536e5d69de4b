-- One row a building with a footprint: for each column, the value of the source that ranks
-- highest among those that have one. A register outranks footprints, a later file an earlier one.
WITH ranked AS NOT MATERIALIZED (
    SELECT *, (geom IS NULL)::BIGINT * 4294967296 + source_id AS rank FROM building_rows
),

merged AS (
    SELECT
        id_key,
        arg_min(building_id, rank) AS building_id,
        arg_max(COLUMNS([
            'geom', 'address', 'year', 'use', 'use_class', 'units', 'net_area', 'floors',
            'height', 'height_max', 'ground_z', 'roof_min_z', 'roof_max_z'
        ]), rank),
        flatten(list(list_append(other_floors, floors))) AS all_floors,
        list_sort(list((rank, extra_features)) FILTER (extra_features IS NOT NULL)) AS features,
        list_sort(list((rank, attributes)) FILTER (attributes IS NOT NULL)) AS others
    FROM ranked
    GROUP BY id_key
)

SELECT
    * EXCLUDE (all_floors, features, others),
    nullif(list_sort(list_distinct(list_filter(all_floors, lambda n: n <> floors))), [])
        AS other_floors,
    list_reduce([row[2] FOR row IN features], lambda a, b: json_merge_patch(a, b))
        AS extra_features,
    list_reduce([row[2] FOR row IN others], lambda a, b: json_merge_patch(a, b)) AS attributes
FROM merged
WHERE geom IS NOT NULL
ORDER BY building_id
