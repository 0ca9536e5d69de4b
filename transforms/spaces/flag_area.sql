-- One row a room whose stored area is further from its geometry than net is from gross.
WITH compared AS (
    SELECT
        space_id, area, stored_area,
        abs(stored_area - area) AS gap,
        0.15 * perimeter + 0.05 * area AS allowed  -- to the middle of 30 cm walls, and finishes
    FROM spaces
    WHERE footprint IS NOT NULL AND stored_area > 0
)

SELECT
    space_id,
    'area' AS kind,
    1 - 0.5 * allowed / gap AS score,
    format('The file gives it {:.1f} m², but its geometry measures {:.1f} m².', stored_area, area)
        AS reason
FROM compared
WHERE gap > allowed
