-- One row a building whose floors a person confirmed or corrected, if nothing has changed since.
SELECT building_id, floors, decision, reviewer, decided_at, review_number
FROM standing_reviews
WHERE topic = 'floors' AND decision <> 'visit' AND change IS NULL AND building_id IS NOT NULL
    AND floors BETWEEN 1 AND 200
ORDER BY building_id
