-- Scores the runs that runs.list names.
CREATE TABLE listed (workload, level, stem);
.import runs.list listed

CREATE TABLE files AS
SELECT rowid AS id, workload, level,
       CAST(readfile(stem || '.json') AS TEXT) AS report,
       CAST(readfile(stem || '.truth') AS TEXT) AS truth,
       CAST(readfile(stem || '.ticks') AS TEXT) AS ticks,
       CAST(readfile(stem || '.shared') AS TEXT) ->> 'cpu_seconds' AS shared_seconds,
       CAST(readfile(stem || '.fixed') AS TEXT) ->> 'cpu_seconds' AS fixed_seconds
FROM listed;

-- Hexadecimal text of one length sorts as its numbers do.
CREATE TABLE right_lines AS
SELECT files.id AS run, value ->> 'line_id' AS line_id, value ->> 'address' AS address,
       value ->> 'cost_percent' AS cost
FROM files, json_each(report, '$.lines')
WHERE length(address) = length(truth ->> 'first')
  AND address >= truth ->> 'first' AND address < truth ->> 'end';

CREATE TABLE right_findings AS
SELECT files.id AS run, finding.key AS place, finding.value ->> 'verdict' AS verdict,
       finding.value ->> 'cost_percent' AS cost, finding.value ->> 'access_percent' AS at_accesses
FROM files, json_each(report, '$.findings') AS finding
WHERE EXISTS (SELECT 1 FROM json_each(finding.value, '$.line_ids') AS line, right_lines
              WHERE run = files.id AND line_id = line.value);

CREATE TABLE runs AS
SELECT id, workload, level, truth ->> 'expected' AS expected,
       coalesce((SELECT verdict FROM right_findings WHERE run = files.id AND place = 0),
                report ->> 'outcome') AS found,
       (SELECT iif(count(*), sum(cost), 0) FROM right_findings WHERE run = files.id) AS cost,
       (SELECT iif(count(*), sum(at_accesses), 0) FROM right_findings WHERE run = files.id)
         AS at_accesses,
       100 * (1 - fixed_seconds / shared_seconds) AS saving,
       ticks ->> '$[0].ticks_at_access' AS at_access, ticks ->> '$[0].ticks_recovered' AS recovered
FROM files;

CREATE TABLE cases AS
WITH ranked AS (
  SELECT *, (count(*) OVER same + 1) / 2.0 AS middle,
         row_number() OVER (same ORDER BY cost) AS by_cost,
         row_number() OVER (same ORDER BY at_accesses) AS by_accesses,
         row_number() OVER (same ORDER BY saving) AS by_saving
  FROM runs WINDOW same AS (PARTITION BY workload, level))
SELECT min(id) AS id, workload, level, expected, expected IN ('false', 'true') AS positive,
       count(*) AS runs,
       sum(found = expected OR expected = 'quiet' AND found IN ('clean', 'inconclusive')) AS hits,
       sum(found NOT IN ('clean', 'inconclusive')) AS alarms,
       group_concat(DISTINCT found) AS found,
       avg(cost) FILTER (WHERE abs(by_cost - middle) < 1) AS cost,
       avg(at_accesses) FILTER (WHERE abs(by_accesses - middle) < 1) AS at_accesses,
       avg(saving) FILTER (WHERE abs(by_saving - middle) < 1) AS saving,
       sum(at_access) AS at_access, sum(recovered) AS recovered
FROM ranked GROUP BY workload, level;

-- A label holds if the twin's CPU time bears it out.
ALTER TABLE cases ADD COLUMN holds AS (iif(positive, saving >= 15, saving < 3));

.mode column
SELECT workload, level, expected, found, hits || '/' || runs AS "right",
       format('%4.0f%%', at_accesses) AS access,
       iif(cost IS NULL, '    -', format('%4.0f%%', cost)) AS cost,
       format('%4.0f%%', saving) || iif(holds, '', ' ?') AS saving,
       format('%4.0f%%', 100.0 * recovered / at_access) AS addresses
FROM cases ORDER BY NOT positive, id;

.print
.print '? The twin does not bear the label out. Such a positive is not scored; a negative still is.'
.print

WITH rankings AS (
  SELECT workload,
         (SELECT count(*) = 3 FROM right_lines AS heavier, right_lines AS lighter
          WHERE heavier.run = runs.id AND lighter.run = runs.id
            AND heavier.address < lighter.address AND heavier.cost > lighter.cost) AS in_order
  FROM runs WHERE workload LIKE '%3_2_1'),
targets (target, part, whole, needed) AS (
  SELECT 'negative runs not called contended', sum(runs - alarms), sum(runs), 1
  FROM cases WHERE NOT positive
  UNION ALL
  SELECT 'overlapping, 90% recovered: clean 9 times in 10', sum(hits >= 0.9 * runs), count(*), 1
  FROM cases WHERE expected = 'clean' AND recovered >= 0.9 * at_access
  UNION ALL
  SELECT 'positive runs with the right verdict and line', sum(hits), sum(runs), 0.95
  FROM cases WHERE positive AND holds
  UNION ALL
  SELECT 'costs within 15 points of a 15-50% saving', sum(abs(cost - saving) <= 15), count(*), 1
  FROM cases WHERE positive AND saving BETWEEN 15 AND 50
  UNION ALL
  SELECT 'of those, costs at most 15 points too low', sum(saving - cost <= 15), count(*), 1
  FROM cases WHERE positive AND saving BETWEEN 15 AND 50
  UNION ALL
  SELECT 'runs that rank weights of 3:2:1 in order', sum(in_order), count(*), 1
  FROM rankings WHERE workload = 'weights_3_2_1'
  UNION ALL
  SELECT 'runs that rank updates of 3:2:1 in order', sum(in_order), count(*), 1
  FROM rankings WHERE workload = 'updates_3_2_1'
  UNION ALL
  SELECT 'ticks at an access that got its address', sum(recovered), sum(at_access), 0.9
  FROM cases WHERE workload <> 'read_only_chase')
SELECT target, part || ' of ' || whole AS measured,
       format('%.0f%%', 100 * needed) AS needed,
       iif(part >= needed * whole, 'met', 'MISSED') AS result
FROM targets WHERE whole > 0;
