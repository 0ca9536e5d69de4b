-- One row a footprint that a scan reaches, from its squares in each map cell.
WITH totals AS (
    SELECT building_id, sum(COLUMNS('squares$')) FROM footprint_squares GROUP BY building_id
),

scanned AS (
    SELECT building_id, max(year(scan_date)) AS scan_year
    FROM buildings
    JOIN (SELECT scan_date, ST_MakeEnvelope(xmin, ymin, xmax, ymax) AS tile FROM sources
          WHERE kind = 'points' AND row_count > 0) ON ST_Intersects(geom, tile)
    GROUP BY building_id
),

sized AS (
    SELECT
        *,
        -- Squares beyond the scan's edge were never counted, so the outline has a say too.
        greatest(squares, 0.9 * (ST_Area(geom) - 0.4 * ST_Perimeter(geom))) AS whole
    FROM totals JOIN scanned USING (building_id) JOIN buildings USING (building_id)
)

SELECT
    building_id,
    scan_year,
    ground_squares / whole AS ground_share,
    open_squares / whole AS open_share,
    clear_squares / whole AS clear_share
FROM sized
ORDER BY building_id
