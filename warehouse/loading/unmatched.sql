-- Lists anew the rows that match no footprint or neighbourhood. They stay in their own tables,
-- so that it does not matter which is loaded first.
DELETE FROM rejects
WHERE cause = 'unmatched' AND source_id NOT IN (SELECT source_id FROM function_rows);

INSERT INTO rejects BY NAME
WITH strays AS (
    SELECT source_id, row_number, building_id AS id, 'building' AS thing, attributes,
        to_json({'floors': floors, 'year': year, 'address': address}) AS mapped
    FROM building_rows ANTI JOIN buildings USING (id_key)
    UNION ALL
    SELECT source_id, row_number, building_id, 'building', attributes,
        to_json({'unit_id': unit_id, 'use': use, 'net_area': net_area})
    FROM units ANTI JOIN buildings USING (id_key)
    UNION ALL
    SELECT source_id, row_number, census_id, 'neighbourhood', attributes,
        to_json({'population': population})
    FROM census_rows ANTI JOIN census USING (id_key)
)

SELECT
    source_id, row_number, id,
    'unmatched' AS cause,
    'no ' || thing || ' has this id' AS reason,
    json_merge_patch(coalesce(attributes, '{}'), mapped) AS content
FROM strays
ORDER BY source_id, row_number;
