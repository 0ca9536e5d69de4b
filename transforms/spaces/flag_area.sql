-- One row a room whose stored area is further from its geometry than net is from gross.
WITH net_and_gross AS (  -- under a sloping roof, net can be a third of gross
    SELECT
        space_id,
        max(number) FILTER (name ILIKE 'GrossFloorArea')
            / max(number) FILTER (name ILIKE 'NetFloorArea') AS gross_over_net
    FROM space_properties
    WHERE number > 0
    GROUP BY space_id
),

compared AS (
    SELECT
        space_id, area, stored_area,
        greatest(stored_area - area, area - stored_area * greatest(gross_over_net, 1)) AS gap,
        0.15 * perimeter + 0.05 * area AS allowed  -- to the middle of 30 cm walls, and finishes
    FROM spaces LEFT JOIN net_and_gross USING (space_id)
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
