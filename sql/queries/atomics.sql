-- atomics: locked instructions, and whether their lines are fought over
-- top: how many (default 20)
SELECT coalesce(function, ip) AS code, location, field, count(*) AS samples,
       sum(contended) AS contended
FROM samples WHERE locked
GROUP BY code, location, field ORDER BY samples DESC, code LIMIT coalesce(:top, 20);
