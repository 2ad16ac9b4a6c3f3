-- by-mapping: lines, samples and cost for each mapped file or kind of memory
SELECT coalesce(mapping, iif(kernel, '[kernel]', '[unmapped]')) AS memory, count(*) AS lines,
       sum(samples) AS samples, sum(shared) AS shared_lines,
       round(sum(cost_percent), 1) AS shared_cost_percent
FROM cachelines GROUP BY memory ORDER BY sum(samples) DESC, memory;
