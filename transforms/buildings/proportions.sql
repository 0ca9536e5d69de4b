-- One row a building: its place, heights, and the sides of the smallest rectangle around it.
WITH hulls AS MATERIALIZED (
    SELECT building_id, id_key, ST_ConvexHull(geom) AS hull FROM buildings
),

rectangles AS (
    SELECT building_id, id_key, ST_Area(hull) AS hull_area, ST_MinimumRotatedRectangle(hull) AS box
    FROM hulls
),

sides AS (
    SELECT
        building_id, id_key, hull_area,
        ST_Perimeter(box) / 4 AS mean_side,
        sqrt(greatest(mean_side ** 2 - ST_Area(box), 0)) AS half_difference
    FROM rectangles
)

SELECT
    building_id, x, y, features.area, height_min, height_p50, height_p70, height_max,
    round(mean_side - half_difference, 2) AS width,
    round(mean_side + half_difference, 2) AS length,
    round(features.area / hull_area, 4) AS convexity
FROM sides
JOIN footprint_measures USING (building_id)
JOIN building_features AS features USING (building_id)
ORDER BY id_key
