-- One row a roofed structure that has no footprint, in the area that the footprints cover.
WITH roofs AS (
    SELECT
        *,
        rowid AS roof,
        ST_Centroid(geom) AS centre,
        walled_share >= 0.15 AND coalesce(height, 0) < 6 AS is_annex,
        covered_share >= if(walled_share >= 0.15, 0.3, 0.5) AS is_covered  -- less for a row's end
    FROM loose_roofs
    WHERE coalesce(height, 2) >= 2
        AND overhang_share < 0.75
        -- Lorries are narrower. So are some houses, but they fill a gap in a row.
        AND (width >= 3.5 OR (width >= 2.5 AND walled_share >= 0.6 AND height > 4.5))
),

-- A wider gap may be a park or a field, with few roofs, or a district that was not loaded.
lone AS (
    SELECT a.roof
    FROM (FROM roofs WHERE NOT is_covered AND (loosely_covered_share >= 0.5 OR widest_view < 45)) AS a
    JOIN (FROM roofs WHERE NOT is_covered) AS b ON ST_DWithin(a.centre, b.centre, 100)
    GROUP BY a.roof
    HAVING count(*) <= 3
),

structures AS (
    SELECT
        *,
        -- With a capital, which no building's id_key has.
        format('Place {:.0f} {:.0f}', 10 * floor(ST_X(centre) / 10), 10 * floor(ST_Y(centre) / 10))
            AS place
    FROM roofs
    WHERE is_covered OR roof IN (FROM lone)
),

known AS (
    SELECT subject, geom AS known_geom, split_part(subject, ' #', 1) AS place
    FROM known_flags WHERE kind = 'unregistered'
),

-- Another scan moves an outline a little, perhaps into the next 10 m square. It keeps its name.
inherited AS (
    SELECT roof, subject
    FROM (
        SELECT
            roof, subject,
            ST_Area(ST_Intersection(geom, known_geom)) / greatest(area, ST_Area(known_geom)) AS fit
        FROM structures JOIN known ON ST_Intersects(geom, known_geom)
    )
    WHERE fit > 0.5
    QUALIFY row_number() OVER (PARTITION BY roof ORDER BY fit DESC, subject) = 1
),

named AS (
    SELECT
        *,
        coalesce(taken, 0)
            + row_number() OVER (PARTITION BY place, subject ORDER BY area DESC, roof) AS number
    FROM structures
    LEFT JOIN inherited USING (roof)
    LEFT JOIN (SELECT place, count(*) AS taken FROM known GROUP BY place) USING (place)
)

SELECT
    coalesce(named.subject, place || if(number = 1, '', ' #' || number)) AS subject,
    'existence' AS topic,
    'unregistered' AS kind,
    if(by_shape, 0.6, 0.8) * least(0.5 + area / 200, 1) * if(is_annex, 0.5, 1) AS score,
    format(
        'the scan shows a roof of {:.0f} m²{} where there is no footprint{}{}',
        area,
        coalesce(format(', {:.1f} m high,', height), ''),
        if(is_annex, '. It adjoins one, so it may be an extension or a canopy', ''),
        if(by_shape, '. It is known by its flatness alone', '')
    ) AS reason,
    'no building' AS recorded_value,
    geom
FROM named
ORDER BY score DESC, 1
