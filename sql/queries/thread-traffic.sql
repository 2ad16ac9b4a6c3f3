-- thread-traffic: each thread's contended samples, shared out among the other writers of the line
-- top: how many pairs (default 20)
WITH waits AS MATERIALIZED (
  SELECT line_id, tid, comm, count(*) AS samples FROM samples
  WHERE contended AND kind IN ('hardware', 'tick') GROUP BY line_id, tid
), writes AS MATERIALIZED (
  SELECT line_id, tid, comm, count(*) AS seen
  FROM (SELECT line_id, tid, comm FROM samples
        WHERE op IN ('store', 'rmw') AND line_id IN (SELECT line_id FROM waits)
        UNION ALL
        SELECT line_id, tid, comm FROM sightings
        WHERE op IN ('store', 'rmw') AND line_id IN (SELECT line_id FROM waits))
  GROUP BY line_id, tid
), shares AS (
  SELECT writes.tid AS writer_tid, writes.comm AS writer, waits.tid AS waiter_tid,
         waits.comm AS waiter,
         1.0 * samples * seen / sum(seen) OVER (PARTITION BY line_id, waits.tid) AS samples
  FROM waits JOIN writes USING (line_id) WHERE writes.tid <> waits.tid
)
SELECT writer_tid, writer, waiter_tid, waiter, round(sum(samples), 1) AS estimated_samples
FROM shares GROUP BY writer_tid, waiter_tid ORDER BY estimated_samples DESC, writer_tid, waiter_tid
LIMIT coalesce(:top, 20);
