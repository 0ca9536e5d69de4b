-- One row a cluster: its size, density, exemplar and make-up.
WITH members AS (
    SELECT space_clusters.*, model, area, function,
        coalesce(nullif(trim(long_name), ''), nullif(trim(name), '')) AS name
    FROM space_clusters JOIN spaces USING (space_id) LEFT JOIN space_functions USING (space_id)
), by_name AS (
    SELECT cluster_id, list({name: name, rooms: rooms} ORDER BY rooms DESC, name) AS names
    FROM (SELECT cluster_id, name, count(*) AS rooms FROM members GROUP BY ALL)
    GROUP BY cluster_id
), by_function AS (
    SELECT cluster_id,
        list({function: function, rooms: rooms} ORDER BY rooms DESC, function) AS functions,
        any_value(function ORDER BY rooms DESC, function) AS main_function,
        max(rooms) FILTER (function IS NOT NULL) / sum(rooms) FILTER (function IS NOT NULL)
            AS main_function_share
    FROM (SELECT cluster_id, function, count(*) AS rooms FROM members GROUP BY ALL)
    GROUP BY cluster_id
), totals AS (
    SELECT cluster_id, exemplar_id, count(*) AS size, count(DISTINCT model) AS model_count,
        round(avg(similarity) FILTER (NOT is_exemplar), 6) AS density,
        round(list_avg(max(similarity, 7) FILTER (NOT is_exemplar)), 6) AS core_density,
        any_value(name) FILTER (is_exemplar) AS exemplar_name,
        median(area) AS median_area
    FROM members
    GROUP BY cluster_id, exemplar_id
)
FROM totals
JOIN by_name USING (cluster_id)
JOIN by_function USING (cluster_id)
JOIN cluster_descriptions USING (cluster_id)
ORDER BY cluster_id
