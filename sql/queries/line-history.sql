-- line-history: a line's samples in order of time
-- line: its line_id or 0x address (default: the hottest)
-- top: how many (default 50)
SELECT round((time_ns - (SELECT start_ns FROM recording)) / 1e6, 3) AS time_ms, tid, cpu, op,
       offset, field, level, latency, function
FROM samples WHERE line_id = coalesce(:line, (SELECT line_id FROM hottest_line))
ORDER BY time_ns LIMIT coalesce(:top, 50);
