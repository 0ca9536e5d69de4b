-- Lists anew the register rows without a footprint. They stay in building_rows, so that it
-- does not matter which is loaded first.
DELETE FROM rejects WHERE cause = 'unmatched';

INSERT INTO rejects BY NAME
SELECT
    source_id,
    row_number,
    building_id AS id,
    'unmatched' AS cause,
    'no building has this id' AS reason,
    json_merge_patch(
        coalesce(attributes, '{}'), to_json({'floors': floors, 'year': year, 'address': address})
    ) AS content
FROM building_rows ANTI JOIN buildings USING (id_key)
ORDER BY source_id, row_number;
