-- One row a building: the floor area by which it takes a share of its neighbourhood's residents.
WITH known AS (
    SELECT
        building_id, counted_in AS census_id, area, units, floors, home_share, homes, basis,
        area >= 25 AS could_be_home  -- m²: smaller ones are sheds and garages
    FROM building_floors
    JOIN building_features USING (building_id)
    LEFT JOIN census_nesting USING (census_id)
),

usual AS (
    SELECT
        census_id,
        median(floors) FILTER (could_be_home AND home_share IS DISTINCT FROM 0) AS usual_floors,
        avg(home_share) FILTER (could_be_home) AS usual_share,
        -- Where most buildings have units, one without any is a barn.
        avg((units IS NOT NULL)::INTEGER) FILTER (could_be_home) > 0.5 AS has_units
    FROM known
    GROUP BY census_id
)

SELECT
    building_id,
    census_id,
    basis,
    CASE
        WHEN home_share IS NOT NULL THEN home_share
        WHEN units IS NULL AND (has_units OR NOT could_be_home) THEN 0
        ELSE coalesce(nullif(usual_share, 0), 1)
    END AS share,
    area * coalesce(floors, usual_floors, 1) * share AS residential_area,
    if(share = 0, 0, homes) AS homes,
    CASE
        WHEN home_share IS NULL AND floors IS NULL AND share > 0 THEN 'use and floors'
        WHEN home_share IS NULL THEN 'use'
        WHEN floors IS NULL AND share > 0 THEN 'floors'
    END AS assumed
FROM known LEFT JOIN usual USING (census_id)
