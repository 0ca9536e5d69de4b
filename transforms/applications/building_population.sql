-- One row a building: its share, by residential floor area, of its neighbourhood's residents.
SELECT
    building_id,
    census_id,
    own.residential_area,
    CASE
        WHEN own.residential_area > 0 THEN placed * own.residential_area / whole.residential_area
        WHEN placed IS NOT NULL THEN 0
    END AS residents,
    assumed,
    own.basis
FROM home_areas AS own LEFT JOIN census_population AS whole USING (census_id)
