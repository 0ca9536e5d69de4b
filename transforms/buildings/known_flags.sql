-- One row a flag that this build (`doubts`) or an earlier one (`known_flags`) raised.
-- Nothing here counts builds, so building again changes no status.
WITH facts AS (
    SELECT
        id_key AS subject, building_id, geom, recorded_floors,
        predicted.floors AS predicted_floors,
        coalesce(height_p70, height_max, height_min) AS judged_height,
        array_to_string(list_prepend(given_floors, other_floors), ', ') AS floors_on_record,
        format('{:.0f} m²', buildings.net_area) AS net_area_on_record
    FROM buildings
    JOIN floor_predictions AS predicted USING (building_id)
    JOIN building_features USING (building_id)
),

earlier AS (  -- by subject and topic, which a flag keeps when its kind changes
    FROM known_flags
    QUALIFY row_number() OVER (PARTITION BY subject, topic ORDER BY last_run_id DESC, flag_id) = 1
),

raised AS (
    SELECT
        doubts.*,
        left(md5(doubts.kind || ':' || subject), 16) AS flag_id,
        true AS is_raised,
        coalesce(earlier.first_source_id, (SELECT max(source_id) FROM sources)) AS first_source_id,
        (SELECT count(*) + 1 FROM runs) AS last_run_id,
        CASE
            WHEN earlier.unreviewed_status = 'reopened' OR (
                earlier.unreviewed_status = 'resolved'
                AND earlier.recorded_value IS DISTINCT FROM doubts.recorded_value
            ) THEN 'reopened'
            WHEN earlier.first_source_id < (
                SELECT max(source_id) FROM sources
                WHERE kind IN ('buildings', 'records', 'units', 'points', 'ifc')
            ) THEN 'open'
            ELSE 'new'
        END AS unreviewed_status
    FROM doubts LEFT JOIN earlier USING (subject, topic)
    -- One flag a subject and topic. A doubt about storeys has weighed the most sources.
    QUALIFY row_number() OVER (
        PARTITION BY subject, topic ORDER BY doubts.kind = 'storeys' DESC, doubts.score DESC
    ) = 1
),

now_registered AS (
    SELECT subject
    FROM (SELECT subject, ST_PointOnSurface(geom) AS spot FROM known_flags WHERE kind = 'unregistered')
    JOIN buildings ON ST_Intersects(geom, spot)
),

gone AS (
    SELECT
        old.* EXCLUDE (recorded_floors, predicted_floors, judged_height) REPLACE (
            false AS is_raised,
            if(topic = 'floors', floors_on_record, recorded_value) AS recorded_value,
            -- A doubt can also pass because the model or the scans changed, which resolves nothing.
            CASE WHEN unreviewed_status = 'resolved' OR CASE
                WHEN topic = 'floors' THEN floors_on_record IS DISTINCT FROM recorded_value
                WHEN topic = 'net_area' THEN net_area_on_record IS DISTINCT FROM recorded_value
                WHEN kind = 'unregistered' THEN subject IN (FROM now_registered)
                ELSE facts.building_id IS NULL
            END THEN 'resolved' END AS unreviewed_status
        )
    FROM known_flags AS old LEFT JOIN facts USING (subject)
    WHERE flag_id NOT IN (SELECT flag_id FROM raised)
)

SELECT
    flags.* REPLACE (
        coalesce(facts.building_id, flags.building_id) AS building_id,
        coalesce(facts.geom, flags.geom) AS geom
    ),
    recorded_floors, predicted_floors, judged_height
FROM (FROM raised UNION ALL BY NAME FROM gone) AS flags
LEFT JOIN facts USING (subject)
