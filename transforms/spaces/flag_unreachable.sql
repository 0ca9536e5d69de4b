-- One row a room that is meant for people, and joined neither to an entrance nor to the main part
-- of its model. A large group that is cut off lacks one stair or door, so it gets one row.
WITH rooms AS (
    SELECT
        space_id, model, part, area,
        space_id IN (
            SELECT space_id FROM space_contacts WHERE kind = 'door' AND is_external
        ) AS has_entrance,
        count(*) OVER (PARTITION BY part) AS part_size,
        footprint IS NOT NULL AND area >= 1.5 AND coalesce(height >= 1.8, true)
        AND NOT regexp_matches(
            lower(concat_ws(' ', long_name, name, function)),
            'shaft|schacht|luftraum|aufzug|fahrstuhl|ascenseur|dachboden|open to below|'
            || '\b(void|vide|riser|duct|chase|plenum|gaine|lift|elev|elevator|roof|attic|crawl)s?\b'
        ) AS is_for_people
    FROM spaces JOIN walkable_parts USING (space_id) JOIN space_functions USING (space_id)
),

-- Where most rooms have no way in, the model just lacks doors.
judged_models AS (
    SELECT model, arg_max(part, (part_size, -part)) AS main_part
    FROM rooms
    GROUP BY model
    HAVING avg((part_size > 1 OR has_entrance)::INTEGER) FILTER (is_for_people) > 0.5
        AND model IN (SELECT model FROM spaces JOIN space_contacts USING (space_id) WHERE kind = 'door')
)

SELECT
    space_id,
    'unreachable' AS kind,
    if(part_size = 1, 0.95, 0.6) AS score,
    if(
        part_size = 1,
        'No door, opening or stair leads into it.',
        format(
            'It is one of {} connected rooms that no door, opening or stair joins to the rest '
            || 'of the building or to the outside.', part_size
        )
    ) AS reason
FROM rooms JOIN judged_models USING (model)
WHERE is_for_people AND part <> main_part AND part NOT IN (SELECT part FROM rooms WHERE has_entrance)
QUALIFY part_size <= 5 OR row_number() OVER (PARTITION BY part ORDER BY area DESC, space_id) = 1
