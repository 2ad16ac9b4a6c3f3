-- contended-threads: threads by their contended samples
-- top: how many (default 20)
SELECT pid, tid, comm, count(*) AS samples, sum(contended) AS contended,
       round(100.0 * sum(contended) / count(*), 1) AS contended_percent, count(DISTINCT cpu) AS cpus
FROM samples WHERE kind IN ('hardware', 'tick')
GROUP BY pid, tid ORDER BY contended DESC, tid LIMIT coalesce(:top, 20);
