-- Sends each staged row of one file either to building_rows or to rejects.
CREATE OR REPLACE TEMP TABLE verdicts AS
WITH checked AS (
    SELECT
        row_number, id_key, floors,
        CASE
            WHEN problem IS NOT NULL THEN problem
            WHEN building_id IS NULL THEN 'no id'
            WHEN id_key IS NULL
                THEN 'a spreadsheet rounded the id: export it again, with the ids as text'
        END AS problem
    FROM staged
),

repeated AS (
    SELECT
        id_key,
        arg_min(row_number, (floors IS NULL, row_number)) AS kept_row,  -- the first with a count
        list(floors) AS all_floors
    FROM checked
    WHERE problem IS NULL
    GROUP BY id_key
    HAVING count(*) > 1
)

SELECT
    row_number,
    CASE WHEN problem IS NOT NULL THEN 'unusable' WHEN row_number <> kept_row THEN 'duplicate' END
        AS cause,
    coalesce(problem, 'the same id as row ' || kept_row) AS reason,
    CASE WHEN row_number = kept_row THEN
        nullif(list_sort(list_distinct(list_filter(all_floors, lambda n: n <> floors))), [])
    END AS other_floors
FROM checked LEFT JOIN repeated USING (id_key)
WHERE problem IS NOT NULL OR kept_row IS NOT NULL;

INSERT INTO rejects BY NAME
SELECT source_id, row_number, building_id AS id, cause, reason, to_json(content) AS content
FROM staged JOIN verdicts USING (row_number)
WHERE cause IS NOT NULL
ORDER BY row_number;

INSERT INTO building_rows BY NAME
SELECT
    staged.* EXCLUDE (wkb, problem, content, extra_features, attributes),
    ST_GeomFromWKB(wkb) AS geom,
    other_floors,
    -- Patching an empty object drops the nulls, which would erase another source's values.
    nullif(json_merge_patch('{}', to_json(extra_features)), '{}') AS extra_features,
    nullif(json_merge_patch('{}', to_json(attributes)), '{}') AS attributes
FROM staged LEFT JOIN verdicts USING (row_number)
WHERE cause IS NULL;

DROP TABLE verdicts;
