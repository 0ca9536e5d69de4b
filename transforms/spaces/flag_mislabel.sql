-- One row a room whose own function fits it clearly worse than another.
SELECT
    space_id,
    'mislabel' AS kind,
    mislabel_score AS score,
    concat(
        if(origin = 'name', 'Its name says ''', 'The table says '''), function,
        ''', but it is more like the rooms called ''', suggested_function, '''',
        ' (', concat_ws(
            ', ',
            format('{:.1f} m²', area),
            door_count || if(door_count = 1, ' door', ' doors'),
            window_count || if(window_count = 1, ' window', ' windows')
        ), ').'
    ) AS reason
FROM space_suggestions JOIN space_functions USING (space_id) JOIN space_features USING (space_id)
WHERE mislabel_score > 0.9 AND suggested_function <> function
