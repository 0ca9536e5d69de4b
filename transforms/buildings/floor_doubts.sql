-- One row a doubt about a building's recorded floors: the gravest that applies.
WITH evidence AS (
    SELECT
        building_id, id_key, geom, other_floors, recorded_floors, record_doubt,
        predicted.floors, floors_low, floors_high,
        features.use_class, features.year, point_count, coverage, given_height_year,
        coalesce(height_p70, height_max, height_min) AS height,
        greatest(height_p70, height_max, height_min) AS top,
        height_source LIKE '%points' AS is_scanned
    FROM floor_predictions AS predicted
    JOIN buildings USING (building_id)
    JOIN building_features AS features USING (building_id)
    WHERE recorded_floors NOT BETWEEN 1 AND 200
        OR other_floors IS NOT NULL
        -- One record in twenty is taken to be wrong: above that, the evidence is against it.
        OR (record_doubt > 0.05 AND recorded_floors <> predicted.floors)
),

scanned AS (
    SELECT building_id, max(year(scan_date)) AS scan_year
    FROM evidence
    JOIN (SELECT scan_date, ST_MakeEnvelope(xmin, ymin, xmax, ymax) AS tile FROM sources
          WHERE scan_date IS NOT NULL AND row_count > 0) ON ST_Intersects(geom, tile)
    GROUP BY building_id
),

judged AS (
    SELECT
        *,
        if(is_scanned, scan_year, given_height_year) AS measured_in,
        CASE
            WHEN year >= measured_in
                THEN format('it was built in {} and scanned in {}', year, measured_in)
            WHEN is_scanned IS NOT TRUE THEN NULL
            WHEN point_count < 20 THEN format('only {} points hit its roof', point_count)
            WHEN coverage < 0.5 THEN format('the scan shows only {:.0f}% of its roof', 100 * coverage)
        END AS excuse,
        CASE
            WHEN recorded_floors NOT BETWEEN 1 AND 200 THEN 'impossible'
            WHEN other_floors IS NOT NULL THEN 'contradictory'
            WHEN excuse IS NOT NULL THEN 'doubtful_measurement'
            WHEN top / (recorded_floors - 1) < 1.5 THEN 'impossible'  -- even with an attic
            ELSE 'unlikely'
        END AS kind,
        -- The model is made for homes, and for buildings with a height.
        CASE WHEN use_class = 'other' THEN 0.6 ELSE 1 END
            * CASE WHEN height IS NULL THEN 0.5 ELSE 1 END AS weight,
        format('recorded {} floor{}', recorded_floors, if(recorded_floors = 1, '', 's')) AS record,
        CASE
            WHEN floors_low = floors_high THEN format('{} expected', floors)
            WHEN recorded_floors BETWEEN floors_low AND floors_high THEN format('{} is likelier', floors)
            ELSE format('{} to {} expected', floors_low, floors_high)
        END AS expected,
        CASE WHEN height IS NULL THEN 'by its footprint and use'
            ELSE format('{:.1f} m high', height)
        END || ': ' || expected AS finding
    FROM evidence LEFT JOIN scanned USING (building_id)
)

SELECT
    id_key AS subject,
    'floors' AS topic,
    building_id,
    kind,
    CASE
        WHEN recorded_floors NOT BETWEEN 1 AND 200 THEN 1
        WHEN kind = 'contradictory' THEN 0.7 + 0.3 * coalesce(record_doubt, 0)
        WHEN kind = 'doubtful_measurement' THEN 0.05 * record_doubt
        WHEN kind = 'impossible' THEN weight * (1 - 0.1 * top / (1.5 * (recorded_floors - 1)))
        ELSE weight * 0.9 * record_doubt
    END AS score,
    record || CASE
        WHEN recorded_floors NOT BETWEEN 1 AND 200
            THEN ', which no building has' || coalesce('; ' || finding, '')
        WHEN kind = 'contradictory'
            THEN ', but also as ' || array_to_string(other_floors, ' and ')
                || coalesce('; ' || finding, '')
        ELSE ', but ' || finding || coalesce('. The height may be at fault: ' || excuse, '')
    END AS reason,
    array_to_string(list_prepend(recorded_floors, other_floors), ', ') AS recorded_value,
    geom
FROM judged
ORDER BY score DESC, building_id
