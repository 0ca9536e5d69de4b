-- One row a building: its floor area and envelope, from its solid, or else from its block.
WITH contacts AS (
    SELECT
        n,
        -- Against a neighbour of unknown height, the area is unknown.
        if(count(shared) = count(*), coalesce(sum(shared) FILTER (n <> other), 0), NULL) AS party,
        sum(shared) FILTER (n = other) AS between_parts,
        max(length) FILTER (n <> other) AS longest
    FROM (
        SELECT a AS n, b AS other, shared, length FROM shared_walls
        UNION ALL
        SELECT b, a, shared, length FROM shared_walls
    )
    GROUP BY n
),

-- A slanted roof is taken for a gable over the rectangle of the same area and perimeter. Its ridge
-- runs along the longer side, unless that is a party wall, as in a terrace.
blocks AS (
    SELECT
        *,
        (perimeter - sqrt(greatest(perimeter ** 2 - 16 * area, 0))) / 4 AS width,
        greatest(width, least(coalesce(longest, 0), area / width)) AS span,
        -- Each is the rise of a plain gable. Chimneys and annexes only ever make one larger.
        least(ridge_minus_eave, 2 * (height_max - height), 5 * (height_p70 - height_p50)) AS gable,
        if(roof_shape = 'slanted' AND gable > 0, least(gable, height, 2 * span), 0) AS rise,
        coalesce(
            wall_area_lod2 - coalesce(between_parts, 0),
            perimeter * (height - rise / 2) + span * rise
        ) AS wall_area
    FROM wall_blocks
    JOIN building_features USING (building_id)
    LEFT JOIN contacts USING (n)
)

SELECT
    building_id,
    area * floors AS gross_floor_area,
    coalesce(volume_lod2, area * height) AS volume,
    coalesce(roof_area_lod2, if(height IS NULL, NULL, area * sqrt(1 + (2 * rise / span) ** 2)))
        AS roof_area,
    wall_area,
    CASE
        WHEN longest IS NULL THEN 0
        WHEN party > wall_area THEN wall_area  -- neighbours that overlap each other
        ELSE party
    END AS party_wall_area,
    wall_area - party_wall_area AS exposed_wall_area,
    CASE WHEN solid IS NOT NULL THEN 'lod2' WHEN height IS NOT NULL THEN 'block' END AS shape_source,
    basis
FROM blocks JOIN building_floors USING (building_id)
