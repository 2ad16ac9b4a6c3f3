-- remote-by-function: functions by their accesses to another node's memory or caches
-- top: how many (default 20)
SELECT coalesce(function, ip) AS code, count(*) AS remote_samples,
       count(*) FILTER (WHERE level = 'remote_hitm') AS remote_hitm,
       count(*) FILTER (WHERE level = 'remote_dram') AS remote_dram,
       round(avg(latency)) AS mean_latency
FROM samples WHERE remote OR level LIKE 'remote%' OR (kind = 'tick' AND node <> home_node)
GROUP BY code ORDER BY remote_samples DESC, code LIMIT coalesce(:top, 20);
