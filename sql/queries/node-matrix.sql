-- node-matrix: samples by the accessing node and the memory's home node
SELECT node, home_node, count(*) AS samples, round(avg(latency)) AS mean_latency
FROM samples WHERE home_node IS NOT NULL AND kind IN ('hardware', 'tick')
GROUP BY node, home_node ORDER BY node, home_node;
