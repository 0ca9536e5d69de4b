-- One row a neighbourhood that may lack a tile of footprints, though buildings surround it: its
-- homes are overfull, and much of its land is over 30 m from any. `coverage` is the rest.
WITH overfull AS MATERIALIZED (
    SELECT census_id, land
    FROM census_nesting JOIN census_stock USING (census_id) JOIN census_coverage USING (census_id)
    WHERE coverage >= 0.9 AND by_rule > 0 AND own_population > 1.5 * by_rule
),

built_up AS (
    SELECT census_id, ST_Union_Agg(near) AS near
    FROM (SELECT ST_Expand(box, 30) AS near FROM building_boxes)
    JOIN overfull ON ST_Intersects_Extent(near, land)
    GROUP BY census_id
)

SELECT census_id, round(ST_Area(ST_Intersection(land, near)) / ST_Area(land), 4) AS coverage
FROM overfull JOIN built_up USING (census_id)
WHERE coverage < 0.75
