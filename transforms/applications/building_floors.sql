-- One row a building: the floor count to act on, its cautious end, and how much of it is homes.
WITH doubts AS (  -- an IFC model's word counts where the scan alone raised none
    SELECT building_id, kind FROM floor_doubts
    UNION ALL
    SELECT building_id, kind FROM storey_doubts ANTI JOIN floor_doubts USING (building_id)
    WHERE score > 0.5
),

judged AS (
    SELECT
        building_id,
        doubts.kind AS doubt,
        CASE
            WHEN reviewed.floors IS NOT NULL THEN 'review'
            -- A flag starts at a doubt of 5%. The record gives way once it is more likely wrong.
            WHEN given_floors BETWEEN 1 AND 200 AND (
                kind IS NULL OR kind = 'doubtful_measurement'
                OR (kind <> 'impossible' AND coalesce(record_doubt, 0) <= 0.5)
            ) THEN 'record'
            WHEN predicted.floors IS NOT NULL THEN 'prediction'
        END AS basis,
        CASE basis
            WHEN 'review' THEN reviewed.floors
            WHEN 'record' THEN given_floors
            WHEN 'prediction' THEN predicted.floors
        END AS best,
        list_min([n FOR n IN list_append(other_floors, given_floors) IF n >= 1]) AS least_recorded,
        CASE
            WHEN basis = 'review' OR (basis = 'record' AND kind IS NULL) THEN best
            WHEN basis IS NOT NULL THEN least(best, predicted.floors_low, least_recorded)
        END AS lowest
    FROM buildings
    JOIN floor_predictions AS predicted USING (building_id)
    LEFT JOIN reviewed_floors AS reviewed USING (building_id)
    LEFT JOIN doubts USING (building_id)
),

unit_totals AS (
    SELECT
        id_key,
        count(*) FILTER (is_home) AS home_units,
        if(
            count(net_area) = count(*),
            sum(net_area * is_home::INTEGER) / sum(net_area) FILTER (is_home IS NOT NULL),
            avg(is_home::INTEGER)
        ) AS unit_share
    FROM (SELECT *, use_class IN ('residential', 'mixed') AS is_home FROM current_units)
    GROUP BY id_key
    HAVING count(is_home) > 0
),

evidence AS (
    SELECT
        judged.*, home_units, unit_share, features.use_class, features.units,
        building_id IN (
            SELECT building_id FROM corrections WHERE kind = 'demolished' AND status = 'corrected'
        ) AS is_gone,
        -- To the eaves: the roof would make the storeys seem taller, and so drier, than they are.
        least(height_max - ridge_minus_eave, height_p50, height_p70, height_max) AS height
    FROM judged
    JOIN building_features AS features USING (building_id)
    JOIN buildings USING (building_id)
    LEFT JOIN unit_totals USING (id_key)
)

SELECT
    building_id,
    best AS floors,
    lowest AS floors_low,
    basis,
    if(basis = 'review', NULL, doubt) AS doubt,
    if(best IS NULL, NULL, least(greatest(coalesce(height / best, 2.65), 2.4), 3)) AS storey_height,
    CASE
        WHEN is_gone THEN 0
        WHEN unit_share IS NOT NULL THEN unit_share
        WHEN use_class = 'other' OR units = 0 THEN 0
        WHEN use_class = 'residential' THEN 1
        WHEN use_class = 'mixed' THEN greatest(1 - 1 / best, 0.5)  -- all but the ground floor
    END AS home_share,
    if(is_gone, 0, coalesce(home_units, if(home_share = 0, 0, units))) AS homes
FROM evidence
