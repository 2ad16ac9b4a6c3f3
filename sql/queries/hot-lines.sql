-- hot-lines: shared lines, hottest first
-- top: how many (default 20)
SELECT line_id, address, verdict, evidence, round(cost_percent, 1) AS cost_percent, local_hitm,
       remote_hitm, peer, samples, coalesce(object, mapping) AS object
FROM cachelines WHERE shared
ORDER BY local_hitm + remote_hitm + peer DESC, cachelines.cost_percent DESC, line_id
LIMIT coalesce(:top, 20);
