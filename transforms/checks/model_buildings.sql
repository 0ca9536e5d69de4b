-- One row an IFC model: its building by the best means that it has, or why there is none.
WITH models AS (
    SELECT
        model, id_key, storeys_above_ground, building_id AS typed_id, ST_GeomFromWKB(wkb) AS place,
        CASE
            WHEN building_id IS NOT NULL THEN 'building_id'
            WHEN outline IS NOT NULL THEN 'map_conversion'
            WHEN site_is_trusted THEN 'site'
        END AS means
    FROM ifc_models JOIN model_places USING (model)
),

by_id AS (
    SELECT model, building_id FROM models JOIN buildings USING (id_key)
),

by_outline AS (
    SELECT model, first(building_id ORDER BY shared DESC, building_id) AS building_id
    FROM (
        SELECT model, building_id, place, geom, ST_Area(ST_Intersection(place, geom)) AS shared
        FROM (SELECT model, ST_MakeValid(place) AS place FROM models WHERE means = 'map_conversion')
        JOIN buildings ON ST_Intersects(place, geom)
    )
    -- A model may show a wing or a row of houses, but not a shed that it is to replace.
    WHERE shared >= 0.5 * least(ST_Area(place), ST_Area(geom)) AND shared >= 0.2 * ST_Area(place)
    GROUP BY model
),

around_site AS (
    SELECT model, building_id, ST_Area(geom) AS area, ST_Distance_GEOS(place, geom) AS distance
    FROM (SELECT model, place, ST_Buffer(place, 40) AS reach FROM models WHERE means = 'site')
    JOIN buildings ON ST_Intersects(reach, geom)
),

by_site AS (  -- a site's place is rough, so no other building may be nearly as close
    SELECT model, building_id
    FROM around_site
    LEFT JOIN (SELECT model, max(room_area) AS storey_area FROM storeys
               WHERE role = 'above_ground' GROUP BY model) USING (model)
    WINDOW nearest AS (PARTITION BY model ORDER BY distance)
    QUALIFY row_number() OVER nearest = 1
        AND distance <= 25
        AND lead(distance, 1, 40) OVER nearest >= distance + 10
        AND coalesce(storey_area, 0) <= 1.5 * area
)

SELECT
    model,
    building_id,
    if(building_id IS NULL, NULL, means) AS linked_by,
    CASE
        WHEN building_id IS NOT NULL THEN NULL
        WHEN means = 'building_id' THEN format('no building has the id {}', typed_id)
        WHEN means IS NULL THEN 'it has no map conversion, and no site that can be trusted'
        WHEN place IS NULL THEN 'its place cannot be put in the coordinates of the footprints'
        WHEN means = 'map_conversion' THEN 'its map conversion puts it on no footprint'
        WHEN model IN (SELECT model FROM around_site) THEN 'its site points to no one building'
        ELSE 'its site is near no footprint'
    END AS problem,
    storeys_above_ground AS model_floors
FROM models
LEFT JOIN (FROM by_id UNION ALL FROM by_outline UNION ALL FROM by_site) USING (model)
