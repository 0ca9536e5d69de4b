-- A building that no unit names has none, but only where the list of units reaches: in a 500 m
-- square where it names a quarter of the buildings. Elsewhere the number stays unknown.
UPDATE buildings SET units = 0
WHERE units IS NULL AND id_key IN (
    SELECT id_key
    FROM buildings
    QUALIFY avg((id_key IN (SELECT id_key FROM units))::INTEGER)
        OVER (PARTITION BY floor(ST_XMin(geom) / 500), floor(ST_YMin(geom) / 500)) >= 0.25
)
