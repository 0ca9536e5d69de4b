-- One row a room: its size, shape, storey and boundaries.
WITH rooms AS (
    -- Rounded, so that turning a model or changing its unit leaves equal rooms equal.
    SELECT space_id, model, storey, elevation, footprint,
        nullif(round(area + 1e-6, 3), 0) AS area,
        nullif(round(perimeter + 1e-6, 3), 0) AS perimeter,
        nullif(round(height + 1e-6, 3), 0) AS height
    FROM spaces
), storeys AS (
    SELECT *,
        round(1e-6 + if(
            storey IS NULL, elevation, median(elevation) OVER (PARTITION BY model, storey)
        ), 1) AS storey_elevation
    FROM rooms
), placed AS (
    SELECT *,
        if(
            storey_elevation IS NOT NULL,
            dense_rank() OVER (PARTITION BY model ORDER BY storey_elevation NULLS LAST) - 1,
            NULL
        ) AS floor_level,
        -- No rectangle is as compact as a round room, which gets the square of its area.
        -- The last term keeps a NULL, which least() and greatest() would pass over.
        least(sqrt(area), (perimeter - sqrt(greatest(perimeter ^ 2 - 16 * area, 0))) / 4)
            + 0 * area * perimeter AS raw_width
    FROM storeys
), boundaries AS (
    SELECT space_id,
        count(*) FILTER (kind = 'wall') AS wall_count,
        count(*) FILTER (kind = 'door') AS door_count,
        count(*) FILTER (kind = 'window') AS window_count,
        count(*) FILTER (kind = 'curtain_wall') AS curtain_wall_count,
        count(*) FILTER (kind = 'slab') AS slab_count,
        count(*) FILTER (kind = 'virtual') AS virtual_count,
        count(*) FILTER (kind = 'stair') AS stair_count,
        count(*) FILTER (kind = 'door' AND is_external) AS entrance_count,
        count(*) FILTER (kind IN ('window', 'curtain_wall') AND is_external) AS outer_window_count,
        sum(size) FILTER (kind IN ('window', 'curtain_wall') AND is_external) AS glass,
        sum(size * is_external::INTEGER) FILTER (kind IN ('wall', 'curtain_wall')) AS outer_walls,
        sum(size) FILTER (kind IN ('wall', 'curtain_wall')) AS walls
    FROM space_contacts
    GROUP BY space_id
)
SELECT space_id, area, perimeter, height, floor_level,
    coalesce(COLUMNS('_count$'), 0),
    round(raw_width, 4) AS width,
    round(area / nullif(raw_width, 0) ^ 2, 4) AS elongation,
    round(4 * pi() * area / perimeter ^ 2, 4) AS compactness,
    round(ST_Area(footprint) / nullif(ST_Area(ST_ConvexHull(footprint)), 0), 4) AS convexity,
    round(height / median(height) OVER model, 4) AS relative_height,
    round(floor_level / nullif(max(floor_level) OVER model, 0), 4) AS relative_level,
    floor_level - min(floor_level) FILTER (entrance_count > 0) OVER model AS entrance_level,
    round(if(outer_window_count > 0, glass, 0) / area + 1e-9, 4) AS glazing,
    round(outer_walls / nullif(walls, 0) + 1e-9, 4) AS outer_wall_share
FROM placed LEFT JOIN boundaries USING (space_id)
WINDOW model AS (PARTITION BY model)
