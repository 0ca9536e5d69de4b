-- One row a part of the buildings that is merged at once: its first id_key. One id in 64 is weighed.
WITH weighed AS (
    SELECT
        id_key,
        800 + 2 * coalesce(octet_length(ST_AsWKB(geom)), 0)
            + 3 * strlen(concat(address, use, extra_features, attributes)) AS bytes
    FROM building_rows
    WHERE hash(id_key) % 64 = 0
    UNION ALL
    SELECT id_key, 400 FROM units WHERE hash(id_key) % 64 = 0
)

SELECT min(id_key) AS first_key
FROM (
    SELECT id_key, 64 * sum(bytes) OVER (ORDER BY id_key) // getvariable('bytes_a_part') AS part
    FROM weighed
)
WHERE part > 0  -- the first starts before any id
GROUP BY part
ORDER BY part
