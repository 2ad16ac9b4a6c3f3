-- contention-over-time: the share of samples that are contended, interval by interval
-- ms: the length of an interval (default 100)
SELECT CAST((time_ns - (SELECT start_ns FROM recording)) / (1e6 * coalesce(:ms, 100)) AS INTEGER)
         * coalesce(:ms, 100) AS start_ms,
       count(*) AS samples, sum(contended) AS contended,
       round(100.0 * sum(contended) / count(*), 1) AS contended_percent
FROM samples WHERE kind IN ('hardware', 'tick') GROUP BY 1 ORDER BY 1;
