-- One more row a contact, and a pair of rooms, that only the file's boundaries tell of: those
-- where a room or an element has no geometry.
CREATE OR REPLACE TEMP TABLE stated AS
WITH shapeless AS (
    SELECT model, global_id FROM doors WHERE axis IS NULL
    UNION SELECT model, global_id FROM windows WHERE axis IS NULL
    UNION SELECT model, global_id FROM stairs WHERE footprint IS NULL
)
SELECT
    b.model, b.space_id, b.kind, b.element_id,
    list(b.model || ':' || b.other_global_id) AS paired,
    bool_or(b.side LIKE 'external%') AS is_external,
    bool_or(s.footprint IS NULL OR e.global_id IS NOT NULL) AS is_needed,
    count(*) OVER (PARTITION BY b.model, b.element_id) AS room_count
FROM space_boundaries AS b
JOIN spaces AS s USING (space_id)
LEFT JOIN shapeless AS e ON e.model = b.model AND e.global_id = b.element_id
WHERE b.kind IS NOT NULL
GROUP BY b.model, b.space_id, b.kind, b.element_id;

INSERT INTO space_contacts BY NAME
SELECT space_id, kind, element_id, is_external FROM stated WHERE is_needed ORDER BY ALL;

INSERT INTO space_edges BY NAME
WITH pairs AS (
    -- An element shared by more than two rooms does not tell which of them touch.
    SELECT a.space_id, b.space_id AS other, a.kind
    FROM (FROM stated WHERE is_needed AND room_count = 2) AS a
    JOIN stated AS b USING (model, element_id)
    WHERE a.kind <> 'slab' AND NOT a.is_external
    UNION
    SELECT space_id, unnest(paired), kind FROM stated WHERE is_needed
),
edges AS (
    SELECT DISTINCT least(space_id, other) AS space_a, greatest(space_id, other) AS space_b, kind
    FROM pairs
    WHERE other <> space_id AND other IN (SELECT space_id FROM spaces)
)
SELECT *, kind IN ('door', 'virtual', 'stair') AS accessible
FROM edges ANTI JOIN space_edges USING (space_a, space_b, kind)
ORDER BY ALL;

DROP TABLE stated;
