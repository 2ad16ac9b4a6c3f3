-- contended-code: source lines by their contended samples
-- top: how many (default 20)
SELECT coalesce(function, ip) AS code, location, count(*) AS contended,
       count(DISTINCT line_id) AS lines, count(DISTINCT tid) AS threads
FROM samples WHERE contended AND kind IN ('hardware', 'tick')
GROUP BY code, location ORDER BY count(*) DESC, code LIMIT coalesce(:top, 20);
