-- One row a neighbourhood: the residents and the land that no area inside it accounts for.
WITH areas AS MATERIALIZED (
    SELECT
        census_id, population, geom,
        ST_PointOnSurface(geom) AS inside,
        row_number() OVER (ORDER BY ST_Area(geom), id_key) AS by_size  -- as in building_census
    FROM census
),

-- The tests stay out of the join, which they would turn into a nested loop.
candidates AS MATERIALIZED (
    SELECT
        part.census_id, whole.census_id AS parent_id, whole.by_size,
        CASE WHEN whole.by_size > part.by_size AND whole.population >= coalesce(part.population, 0)
            THEN ST_Area(ST_Intersection(part.geom, whole.geom)) > 0.9 * ST_Area(part.geom)
        END AS holds
    FROM areas AS part JOIN areas AS whole ON ST_Intersects(whole.geom, part.inside)
),

parents AS (
    SELECT census_id, arg_min(parent_id, by_size) AS parent_id
    FROM candidates WHERE holds GROUP BY census_id
),

children AS (
    SELECT parent_id AS census_id, sum(population) AS counted, ST_Union_Agg(geom) AS taken
    FROM parents JOIN areas USING (census_id)
    WHERE population IS NOT NULL
    GROUP BY parent_id
)

SELECT
    census_id,
    parent_id,
    population,
    population - least(counted, population) * (counted IS NOT NULL)::INTEGER AS own_population,
    -- Where the count is withheld, the area around it still holds its residents.
    if(population IS NULL, coalesce(parent_id, census_id), census_id) AS counted_in,
    if(taken IS NULL, geom, ST_Difference(geom, taken)) AS land
FROM areas LEFT JOIN parents USING (census_id) LEFT JOIN children USING (census_id)
