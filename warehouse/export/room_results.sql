-- One row a selected room of one model: its GlobalId, then its properties in the order of TYPES.
WITH flags AS (
    SELECT
        space_id, string_agg(kind, ', ' ORDER BY score DESC) AS kinds, max(score) AS score,
        string_agg(reason, ' ' ORDER BY score DESC) AS reasons
    FROM space_flags GROUP BY space_id
)
SELECT
    global_id, cluster_id, is_exemplar, left(suggested_function, 255), round(confidence, 3),
    kinds IS NOT NULL, kinds, round(score, 3), reasons
FROM spaces JOIN space_suggestions USING (space_id)
LEFT JOIN space_clusters USING (space_id) LEFT JOIN flags USING (space_id)
WHERE model = ? AND space_id IN (FROM selected_rooms)
ORDER BY global_id
