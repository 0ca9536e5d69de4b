-- One row of scan_files for each scan of format 1, and one of scan_squares for each of its squares.
INSERT INTO scan_files BY NAME
SELECT source_id, false AS is_linked, 'source ' || source_id AS fingerprint
FROM sources WHERE kind = 'points';

INSERT INTO scan_squares BY NAME
SELECT source_id, 64 * floor(x / 64) AS x, 64 * floor(y / 64) AS y, count(*) AS point_count
FROM points WHERE NOT withheld GROUP BY ALL ORDER BY ALL
