-- One row a subject and topic whose latest decision is that the record is wrong.
SELECT
    flags.building_id, address, recorded_floors, corrected_floors, reviewer, note, decided_at,
    kind, status, geom
FROM standing_reviews JOIN record_flags AS flags USING (review_number)
WHERE decision = 'correct'
QUALIFY row_number() OVER (PARTITION BY review_number ORDER BY flags.flag_id) = 1
ORDER BY flags.building_id, review_number
