-- One row a building on whose floors its IFC model, the register and the scan disagree.
WITH tallest AS (  -- its other models may show a lower wing
    FROM model_links
    WHERE building_id IS NOT NULL
    QUALIFY row_number() OVER (PARTITION BY building_id ORDER BY model_floors DESC, model) = 1
),

judged AS (
    SELECT
        *,
        register_floors IS NULL OR scan_floors IS NULL AS is_pair,
        -- This flag takes the place of any other on the floors, and must not bury a certain error.
        CASE
            WHEN register_floors NOT BETWEEN 1 AND 200 THEN 1
            WHEN other_floors IS NOT NULL THEN 0.7
        END AS least_score
    FROM tallest JOIN buildings USING (building_id)
    WHERE odd_one_out IS NOT NULL
)

SELECT
    id_key AS subject,
    'floors' AS topic,
    building_id,
    'storeys' AS kind,
    greatest(
        least_score,
        CASE odd_one_out
            WHEN 'register' THEN if(register_floors NOT BETWEEN scan_low AND scan_high, 0.95, 0.6)
            WHEN 'all' THEN 0.6
            WHEN 'model' THEN 0.2
            ELSE 0.1
        END
    ) AS score,
    concat_ws(
        ', ',
        format('the model {} has {} floor{}', model, model_floors, if(model_floors = 1, '', 's')),
        'the register ' || register_floors
            || coalesce(' (and also ' || array_to_string(other_floors, ' and ') || ')', ''),
        'the scan ' || scan_floors
            || if(scan_high > scan_low, format(' ({} to {})', scan_low, scan_high), '')
    ) || CASE
        WHEN odd_one_out = 'all' THEN ': all three differ'
        WHEN is_pair
            THEN format(': with no third source, the {} is taken as the odd one out', odd_one_out)
        ELSE format(': the {} is the odd one out', odd_one_out)
    END AS reason,
    array_to_string(list_prepend(register_floors, other_floors), ', ') AS recorded_value,
    geom
FROM judged
ORDER BY score DESC, building_id
