-- One row a room and graph in which it has neighbours: their count, and the moments of their
-- areas and perimeters (Jin et al. 2018, sections 3.2 and 3.3).
WITH links AS (
    SELECT space_a AS space_id, space_b AS other, kind, accessible FROM space_edges
    UNION
    SELECT space_b, space_a, kind, accessible FROM space_edges
), ring1 AS (
    SELECT DISTINCT space_id, other FROM links WHERE accessible
), ring2 AS (
    SELECT a.space_id, b.other FROM ring1 AS a JOIN ring1 AS b ON a.other = b.space_id
    EXCEPT FROM ring1
    EXCEPT SELECT space_id, space_id FROM ring1
), ring3 AS (
    SELECT a.space_id, b.other FROM ring2 AS a JOIN ring1 AS b ON a.other = b.space_id
    EXCEPT FROM ring2
    EXCEPT FROM ring1
), rings AS (
    SELECT *, 1 AS steps FROM ring1
    UNION ALL SELECT *, 2 FROM ring2
    UNION ALL SELECT *, 3 FROM ring3
), graphs AS (
    SELECT DISTINCT space_id, other, kind AS graph, 1::DOUBLE AS weight FROM links
    UNION ALL SELECT DISTINCT space_id, other, 'adjacent', 1 FROM links
    UNION ALL SELECT space_id, other, 'access' || steps, 1 FROM rings
    UNION ALL SELECT space_id, other, 'access', 0.5 ^ (steps - 1) FROM rings
), received AS NOT MATERIALIZED (
    SELECT graphs.space_id, graph, weight,
        unnest(['area', 'perimeter']) AS measure, unnest([area, perimeter]) AS value
    FROM graphs JOIN room_measures ON room_measures.space_id = other
), means AS (
    SELECT space_id, graph, measure, sum(weight) AS count, weighted_avg(value, weight) AS m1
    FROM received
    GROUP BY ALL
), central AS (
    SELECT space_id, graph, measure, count, m1,
        weighted_avg((value - m1) ^ 2, weight) AS c2, weighted_avg((value - m1) ^ 3, weight) AS c3,
        weighted_avg((value - m1) ^ 4, weight) AS c4, weighted_avg((value - m1) ^ 5, weight) AS c5,
        weighted_avg((value - m1) ^ 6, weight) AS c6
    FROM received JOIN means USING (space_id, graph, measure)
    GROUP BY ALL
), moments AS (
    -- An odd moment that is 0 but for rounding must stay 0: its root would magnify the error.
    SELECT space_id, graph, measure, count, m1, sqrt(c2) AS m2,
        if(abs(c3) < 1e-9 * c2 ^ 1.5, 0, cbrt(c3)) AS m3,
        c4 ^ (1 / 4) AS m4,
        if(abs(c5) < 1e-9 * c2 ^ 2.5, 0, sign(c5) * abs(c5) ^ (1 / 5)) AS m5,
        c6 ^ (1 / 6) AS m6
    FROM central
)
SELECT space_id, graph, any_value(count) AS count,
    any_value(round(COLUMNS('^m\d$') + 1e-9, 4)) FILTER (measure = 'area') AS "area_\0",
    any_value(round(COLUMNS('^m\d$') + 1e-9, 4)) FILTER (measure = 'perimeter') AS "perimeter_\0"
FROM moments
GROUP BY space_id, graph
