-- slowest-loads: the loads that waited longest
-- top: how many (default 20)
SELECT latency, level, address, line_id, field, tid, cpu, coalesce(function, ip) AS code, location
FROM samples WHERE sampled_as = 'load' AND latency IS NOT NULL
ORDER BY latency DESC, time_ns LIMIT coalesce(:top, 20);
