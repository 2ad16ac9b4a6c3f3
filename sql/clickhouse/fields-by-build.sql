-- Each build's costliest fields, as shares of what was recorded of it.
SELECT cost_basis, build, finding, field, hosts, recordings,
       round(100 * lost / whole, 2) AS cost_percent
FROM (SELECT cost_basis, build, finding, field, uniqExact(host) AS hosts,
             uniqExact(recording) AS recordings, sum(cost) AS lost
      FROM samples WHERE finding IS NOT NULL GROUP BY cost_basis, build, finding, field)
ANY INNER JOIN (SELECT cost_basis, build, sum(weight) AS whole FROM samples GROUP BY cost_basis, build)
USING (cost_basis, build)
ORDER BY cost_basis, cost_percent DESC LIMIT 10 BY cost_basis, build;
