-- Judges the staged rows of one file, and lists the unusable and duplicate ones in rejects.
CREATE OR REPLACE TEMP TABLE verdicts AS
WITH checked AS (
    SELECT
        row_number, row_key, floors, is_blank,
        CASE
            WHEN problem IS NOT NULL THEN problem
            WHEN id IS NULL THEN 'no id'
            WHEN id_key IS NULL
                THEN 'a spreadsheet rounded the id: export it again, with the ids as text'
        END AS problem
    FROM staged
),

repeated AS (
    SELECT
        row_key,
        arg_min(row_number, (is_blank, row_number)) AS kept_row,  -- the first that says something
        list(floors) AS all_floors
    FROM checked
    WHERE problem IS NULL AND row_key IS NOT NULL
    GROUP BY row_key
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
FROM checked LEFT JOIN repeated USING (row_key)
WHERE problem IS NOT NULL OR kept_row IS NOT NULL;

INSERT INTO rejects BY NAME
SELECT source_id, row_number, id, cause, reason, to_json(content) AS content
FROM staged JOIN verdicts USING (row_number)
WHERE cause IS NOT NULL
ORDER BY row_number;
