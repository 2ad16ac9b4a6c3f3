-- The fleet's costliest findings, as a merged `c2cdb report` gives them.
SELECT cost_basis, finding, title, hosts, recordings,
       round(100 * lost / whole, 2) AS cost_percent
FROM (SELECT cost_basis, finding, any(object) AS title, uniqExact(host) AS hosts,
             uniqExact(recording) AS recordings, sum(cost) AS lost
      FROM samples WHERE finding IS NOT NULL GROUP BY cost_basis, finding)
ANY INNER JOIN (SELECT cost_basis, sum(weight) AS whole FROM samples GROUP BY cost_basis)
USING (cost_basis)
ORDER BY cost_basis, cost_percent DESC LIMIT 100 BY cost_basis;
