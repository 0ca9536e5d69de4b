-- One row a neighbourhood with loaded buildings: their homes, and how many people those might hold.
WITH stock AS (
    SELECT
        census_id,
        count(*) AS building_count,
        sum(residential_area) AS residential_area,
        CASE WHEN count(homes) = count(*) THEN sum(homes) END AS homes,
        -- The weakest that a home rests on, which is also the first in the alphabet.
        min(basis) FILTER (residential_area > 0) AS basis
    FROM home_areas
    GROUP BY census_id
)

SELECT *, coalesce(nullif(homes, 0) * 2.4, residential_area / 45) AS by_rule FROM stock
