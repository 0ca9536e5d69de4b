-- One row a building whose units have more floor area than it could hold.
WITH heights AS (
    SELECT
        building_id, id_key, geom, area, buildings.net_area,
        if(given_floors BETWEEN 1 AND 200, given_floors, NULL) AS recorded,
        -- A height from before it was built is that of another building.
        buildings.year >= if(height_source LIKE '%points', scan_year, given_height_year) AS is_newer,
        if(is_newer, NULL, greatest(height_max, height_p70, height_p50)) AS top,
        height_max IS NULL AS may_have_attic
    FROM buildings
    JOIN building_features USING (building_id)
    LEFT JOIN footprint_cover USING (building_id)
),

capacities AS (
    SELECT
        *,
        -- Low floors from wall to wall, or the record and an attic, or the most of any building.
        coalesce(greatest(ceil(top / 2.5 - 0.5) + may_have_attic::INT, recorded + 1), 200) AS floors,
        if(area < 500, 1, 3) AS basements,
        area * (floors + basements) AS capacity
    FROM heights
),

overfull AS (
    FROM capacities WHERE net_area > capacity
),

-- A register gives each building the whole of a shared unit, or an equal part. Neither need fit.
shared AS (
    SELECT id_key, sum(net_area) AS shared_area
    FROM (
        SELECT id_key, net_area
        FROM (SELECT DISTINCT id_key, unit_id, net_area FROM current_units WHERE unit_id IS NOT NULL)
        QUALIFY count(*) OVER (PARTITION BY unit_id, net_area) > 1
    )
    GROUP BY id_key
),

-- Or it books the unit on one of them, and leaves the others without.
-- The distance is tested as in outline_measures.sql, which says why.
annexes AS (
    SELECT
        a.building_id,
        sum(b.area * if(b.floors = 200, a.floors, b.floors))
            FILTER (ST_DWithin_GEOS(a.geom, b.geom, 0.1)) AS annex_area
    FROM (SELECT *, ST_Expand(geom, 0.1) AS box FROM overfull) AS a
    JOIN (FROM capacities WHERE net_area IS NULL) AS b ON ST_Intersects_Extent(a.box, b.geom)
    GROUP BY a.building_id
),

judged AS (
    SELECT *, (net_area - coalesce(shared_area, 0)) / (capacity + coalesce(annex_area, 0)) AS excess
    FROM overfull LEFT JOIN shared USING (id_key) LEFT JOIN annexes USING (building_id)
)

SELECT
    id_key AS subject,
    'net_area' AS topic,
    building_id,
    'net_area' AS kind,
    (0.9 - 0.6 / excess) * if(top IS NULL, 0.5, 1) AS score,
    format(
        'recorded {:,} m² of net floor area, but a footprint of {:,} m²{} holds at most {:,} m², '
            || 'attic and basement included',
        round(net_area)::BIGINT,
        round(area)::BIGINT,
        coalesce(
            format(', {:.1f} m high,', top),
            format(' with {} recorded floor{}', recorded, if(recorded = 1, '', 's')),
            ''
        ),
        round(capacity)::BIGINT
    ) AS reason,
    format('{:.0f} m²', net_area) AS recorded_value,
    geom
FROM judged
WHERE excess > 1
ORDER BY score DESC, building_id
