-- One row a registered building where the scan shows open ground, unless it was built since.
WITH bare AS (
    SELECT
        *,
        CASE
            WHEN scan_year IS NULL THEN 'The scan has no date, so the building may be newer'
            WHEN year IS NULL THEN 'The building has no year, so it may be newer than the scan'
            -- Some registers give the year of the permit.
            WHEN year = scan_year - 1 THEN 'Work on it may not have begun'
        END AS excuse
    FROM footprint_cover JOIN buildings USING (building_id)
    WHERE open_share >= 0.8
        AND ground_share >= 0.5
        AND clear_share >= 1 / 3  -- the ground also shows through the glass of a greenhouse
        AND ST_Area(geom) >= 15  -- a smaller one can miss its roof by an error of survey
        AND (year >= scan_year) IS NOT TRUE
)

SELECT
    id_key AS subject,
    'existence' AS topic,
    building_id,
    'demolished' AS kind,
    0.45 * (open_share + clear_share) * if(excuse IS NULL, 1, 0.5) AS score,
    format(
        'registered{}, but the scan{} shows open ground on {:.0f}% of its {:.0f} m²{}',
        coalesce(' as built in ' || year, ''), coalesce(' of ' || scan_year, ''),
        100 * open_share, ST_Area(geom), coalesce('. ' || excuse, '')
    ) AS reason,
    'a building' || coalesce(' in ' || scan_year, '') AS recorded_value,
    geom
FROM bare
ORDER BY score DESC, building_id
