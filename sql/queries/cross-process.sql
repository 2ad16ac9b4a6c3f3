-- cross-process: user lines that more than one process touches
-- top: how many (default 20)
WITH used AS MATERIALIZED (
  SELECT line_id, group_concat(DISTINCT pid) AS pids FROM samples
  WHERE line_id IS NOT NULL GROUP BY line_id HAVING min(pid) <> max(pid)
)
SELECT line_id, mapping, pids, samples, verdict FROM used JOIN cachelines USING (line_id)
WHERE NOT kernel ORDER BY samples DESC, line_id LIMIT coalesce(:top, 20);
