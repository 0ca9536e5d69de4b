-- One row an IFC model (`links`): its building's floors by each source, and the odd one out.
WITH estimates AS (  -- those that rest on a height, measured since the building was built
    SELECT building_id, floors AS scan_floors, floors_low AS scan_low, floors_high AS scan_high
    FROM floor_predictions
    JOIN building_features AS features USING (building_id)
    JOIN buildings USING (building_id)
    LEFT JOIN footprint_cover USING (building_id)
    WHERE coalesce(height_p70, height_max, height_min) IS NOT NULL
        AND (features.year >= if(height_source LIKE '%points', scan_year, given_height_year))
            IS NOT TRUE
),

compared AS (
    SELECT
        links.*,
        given_floors AS register_floors,
        estimates.* EXCLUDE building_id,
        model_floors BETWEEN scan_low AND scan_high AS fits_model,
        register_floors BETWEEN scan_low AND scan_high AS fits_register
    FROM links LEFT JOIN buildings USING (building_id) LEFT JOIN estimates USING (building_id)
)

SELECT
    * EXCLUDE (fits_model, fits_register),
    -- With no majority, storeys that were drawn beat a record, and both beat an estimate.
    CASE
        WHEN model_floors IS NULL THEN NULL
        WHEN register_floors IS NULL OR register_floors = model_floors
            THEN if(NOT fits_model, 'scan', NULL)
        WHEN scan_floors IS NULL THEN 'register'
        WHEN fits_model <> fits_register THEN if(fits_model, 'register', 'model')
        WHEN abs(model_floors - scan_floors) > abs(register_floors - scan_floors) AND fits_model
            THEN 'model'
        WHEN fits_model THEN 'register'
        ELSE 'all'
    END AS odd_one_out
FROM compared
ORDER BY model
