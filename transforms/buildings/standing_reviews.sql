-- One row a subject and topic on which a decision stands, with what has happened since.
-- The model has no say in that, so retraining it reopens nothing.
WITH latest AS (
    FROM reviews
    QUALIFY review_number = max(review_number) OVER (PARTITION BY subject, topic)
),

compared AS (
    SELECT
        latest.* REPLACE (buildings.building_id AS building_id),
        address,
        given_floors,
        coalesce(corrected_floors, recorded_floors) AS floors,
        coalesce(height_p70, height_max, height_min) AS height
    FROM latest
    LEFT JOIN buildings ON id_key = subject
    LEFT JOIN building_features AS features ON features.building_id = buildings.building_id
    WHERE decision <> 'undo'
)

SELECT
    *,
    CASE
        WHEN topic <> 'floors' OR decision = 'visit' THEN NULL
        WHEN given_floors <> recorded_floors AND given_floors <> floors
            THEN format('the record went from {} to {}', recorded_floors, given_floors)
        WHEN recorded_floors IS NULL AND given_floors <> coalesce(floors, -1)
            THEN format('the record is now {}', given_floors)
        -- Half a floor or more, unless it came to fit the reviewer's count at 3 m a floor.
        WHEN abs(height - judged_height) >= 1.5
            AND abs(height - 3.0 * floors) > least(3, abs(judged_height - 3.0 * floors))
            THEN format('the height went from {:.1f} to {:.1f} m', judged_height, height)
        WHEN judged_height IS NULL AND height / floors NOT BETWEEN 1.5 AND 6
            THEN format('the height is now known, as {:.1f} m', height)
    END AS change
FROM compared
