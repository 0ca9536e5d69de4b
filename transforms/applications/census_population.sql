-- One row a neighbourhood: how many of its residents live in the loaded buildings.
-- Land without buildings may be fields, or may not be loaded. It is taken not to be loaded only
-- if the homes that are there could not hold the residents.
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
),

areas AS (
    SELECT
        census_id, parent_id, population, own_population, residential_area, homes, basis,
        coalesce(building_count, 0) AS building_count,
        if(ST_Area(land) > 0, coalesce(coverage, 0), NULL) AS coverage,
        coalesce(coverage, 0) >= 0.9 AS is_covered
    FROM census_nesting
    LEFT JOIN stock USING (census_id)
    LEFT JOIN census_coverage USING (census_id)
),

local_rates AS (
    SELECT
        sum(own_population) FILTER (homes > 0) / sum(homes) FILTER (homes > 0) AS a_home,
        sum(own_population) / sum(residential_area) AS a_square_metre
    FROM areas
    WHERE is_covered AND own_population > 0 AND residential_area > 0
),

judged AS (
    SELECT
        *,
        coalesce(nullif(homes, 0) * a_home, residential_area * a_square_metre) AS by_local_rates,
        coalesce(nullif(homes, 0) * 2.4, residential_area / 45) AS by_rule,
        CASE
            WHEN population IS NULL THEN 'no count'
            WHEN own_population = 0 THEN 'whole'
            WHEN building_count = 0 AND coverage < 0.9 THEN 'not loaded'
            WHEN coalesce(residential_area, 0) = 0 THEN 'no homes'
            WHEN is_covered OR coalesce(by_local_rates, by_rule) >= 0.8 * own_population THEN 'whole'
            ELSE 'partly loaded'
        END AS status,
        CASE status
            WHEN 'no count' THEN NULL
            WHEN 'whole' THEN own_population
            -- The rule is rough, so it only bounds the share by land.
            WHEN 'partly loaded' THEN coalesce(
                by_local_rates,
                least(greatest(coverage * own_population, by_rule / 1.5), by_rule * 1.5)
            )
            ELSE 0
        END AS placed
    FROM areas, local_rates
)

SELECT
    census_id, parent_id, population, own_population, placed, own_population - placed AS unplaced,
    status, coverage, building_count, homes, residential_area, basis
FROM judged
ORDER BY census_id
