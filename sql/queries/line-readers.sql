-- line-readers: who reads a line, and how long they wait
-- line: its line_id or 0x address (default: the hottest)
SELECT offset, field, tid, comm, function, location, count(*) AS samples,
       sum(contended) AS contended, round(avg(latency)) AS mean_latency
FROM samples
WHERE line_id = coalesce(:line, (SELECT line_id FROM hottest_line)) AND op IN ('load', 'rmw')
GROUP BY offset, tid, function, location ORDER BY offset, samples DESC;
