-- One row a neighbourhood with a polygon: for each column, the latest file that has a value.
SELECT
    arg_min(census_id, (geom IS NULL, source_id)) AS census_id,
    arg_max(COLUMNS([
        'geom', 'population', 'population_density', 'multi_household', 'cafes', 'attributes'
    ]), source_id),
    id_key
FROM census_rows
GROUP BY id_key
HAVING count(census_rows.geom) > 0
ORDER BY id_key
