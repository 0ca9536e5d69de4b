-- One row a building: what stays dry in `water`, which gives each a depth or NULL.
SELECT
    building_id,
    water_depth AS depth,
    floors,
    floors_low,
    -- A floor is wet once the water is above it. least() would pass over a NULL.
    CASE
        WHEN water_depth = 0 THEN 0
        WHEN water_depth > 0 AND floors_low IS NOT NULL
            THEN least(ceil(round(water_depth / storey_height, 6)), floors_low)::INTEGER
    END AS wet_floors,
    floors_low - wet_floors AS dry_floors,
    water_depth > 0 AND dry_floors = 0 AS no_dry_floor,
    homes,
    residents,
    CASE WHEN no_dry_floor THEN homes WHEN NOT no_dry_floor THEN 0 END AS homes_without_dry_floor,
    CASE WHEN no_dry_floor THEN residents WHEN NOT no_dry_floor THEN 0 END
        AS residents_without_dry_floor,
    basis
FROM building_floors
LEFT JOIN (
    SELECT building_id, round(if(above_ground < 0, 0, above_ground), 3) AS water_depth FROM water
) USING (building_id)
LEFT JOIN (SELECT building_id, residents FROM building_population) USING (building_id)
