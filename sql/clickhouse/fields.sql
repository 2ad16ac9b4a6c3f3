-- The fleet's costliest fields, as shares of all that was recorded.
SELECT cost_basis, finding, field, hosts, recordings,
       round(100 * lost / whole, 2) AS cost_percent
FROM (SELECT cost_basis, finding, field, uniqExact(host) AS hosts,
             uniqExact(recording) AS recordings, sum(cost) AS lost
      FROM samples WHERE finding IS NOT NULL GROUP BY cost_basis, finding, field)
ANY INNER JOIN (SELECT cost_basis, sum(weight) AS whole FROM samples GROUP BY cost_basis)
USING (cost_basis)
ORDER BY cost_basis, cost_percent DESC LIMIT 100 BY cost_basis;
