-- latency-by-function: functions by the summed latency of their sampled loads
-- level: only loads served there, such as local_dram (default: all)
-- top: how many (default 20)
SELECT coalesce(function, ip) AS code, count(*) AS loads, sum(latency) AS cycles,
       round(avg(latency)) AS mean_latency, max(latency) AS max_latency
FROM samples WHERE sampled_as = 'load' AND latency IS NOT NULL AND level = coalesce(:level, level)
GROUP BY code ORDER BY cycles DESC, code LIMIT coalesce(:top, 20);
