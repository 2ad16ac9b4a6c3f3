-- split-accesses: code whose accesses straddle two cachelines
SELECT coalesce(function, ip) AS code, location, offset, size, count(*) AS samples
FROM samples WHERE offset + size > (SELECT line_size FROM recording)
GROUP BY code, location, offset, size ORDER BY samples DESC, code;
