-- line-writers: who writes a line, and from where
-- line: its line_id or 0x address (default: the hottest)
SELECT offset, field, tid, comm, function, location, count(*) AS seen
FROM (SELECT offset, field, tid, comm, function, location, op FROM samples
      WHERE line_id = coalesce(:line, (SELECT line_id FROM hottest_line))
      UNION ALL
      SELECT offset, field, tid, comm, function, location, op FROM sightings
      WHERE line_id = coalesce(:line, (SELECT line_id FROM hottest_line)))
WHERE op IN ('store', 'rmw')
GROUP BY offset, tid, function, location ORDER BY offset, seen DESC;
