-- field-users: the threads and functions that touch a named field
-- field: a LIKE pattern, such as %.completed (default: all)
SELECT field, op, function, location, count(DISTINCT tid) AS threads, count(*) AS samples,
       sum(contended) AS contended
FROM samples WHERE field LIKE coalesce(:field, '%')
GROUP BY field, op, function, location ORDER BY field, samples DESC;
