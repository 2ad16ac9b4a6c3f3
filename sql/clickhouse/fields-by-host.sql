-- Each host's costliest fields, as shares of what was recorded there.
SELECT cost_basis, host, finding, field, builds, recordings,
       round(100 * lost / whole, 2) AS cost_percent
FROM (SELECT cost_basis, host, finding, field, uniqExact(build) AS builds,
             uniqExact(recording) AS recordings, sum(cost) AS lost
      FROM samples WHERE finding IS NOT NULL GROUP BY cost_basis, host, finding, field)
ANY INNER JOIN (SELECT cost_basis, host, sum(weight) AS whole FROM samples GROUP BY cost_basis, host)
USING (cost_basis, host)
ORDER BY cost_basis, cost_percent DESC LIMIT 10 BY cost_basis, host;
