-- Scores the runs that runs.list names.
CREATE TABLE listed (workload, level, setting, stem);
.import runs.list listed

CREATE TABLE files AS
SELECT rowid AS id, workload, level, setting,
       CAST(readfile(stem || '.json') AS TEXT) AS report,
       CAST(readfile(stem || '.truth') AS TEXT) AS truth,
       CAST(readfile(stem || '.ticks') AS TEXT) AS ticks,
       CAST(readfile(stem || '.gate') AS INTEGER) AS gate,
       CAST(readfile(stem || '.shared') AS TEXT) ->> 'cpu_seconds' AS shared_seconds,
       CAST(readfile(stem || '.split') AS TEXT) ->> 'cpu_seconds' AS split_seconds,
       CAST(readfile(stem || '.unshared') AS TEXT) ->> 'cpu_seconds' AS unshared_seconds
FROM listed;

-- Hexadecimal text of one length sorts as its numbers do. With no extent, any line is right.
CREATE TABLE right_lines AS
SELECT files.id AS run, value ->> 'line_id' AS line_id, value ->> 'address' AS address,
       value ->> 'cost_percent' AS cost
FROM files, json_each(report, '$.lines')
WHERE truth ->> 'end' = '0' OR length(address) = length(truth ->> 'first')
  AND address >= truth ->> 'first' AND address < truth ->> 'end';

CREATE TABLE findings AS
SELECT files.id AS run, finding.key AS place, finding.value ->> 'verdict' AS verdict,
       finding.value ->> 'cost_percent' AS cost,
       EXISTS (SELECT 1 FROM json_each(finding.value, '$.line_ids') AS line, right_lines
               WHERE run = files.id AND line_id = line.value) AS in_place
FROM files, json_each(report, '$.findings') AS finding;

CREATE TABLE runs AS
SELECT id, workload, level, setting, gate, truth ->> 'expected' AS expected,
       truth ->> 'expected' NOT IN ('clean', 'quiet') AS positive,
       coalesce((SELECT verdict FROM findings WHERE run = files.id AND place = 0 AND in_place),
                report ->> 'outcome') AS found,
       coalesce(report ->> 'false_cost_percent', 0) AS false_cost,
       (SELECT total(cost) FROM findings WHERE run = files.id) AS cost,
       100 * (1 - coalesce(split_seconds, shared_seconds) / shared_seconds) AS split_saving,
       100 * (1 - coalesce(unshared_seconds, split_seconds) / shared_seconds) AS saving,
       ticks ->> '$[0].ticks_at_access' AS at_access, ticks ->> '$[0].ticks_recovered' AS recovered
FROM files;

-- The costs and savings are medians.
CREATE TABLE cases AS
WITH ranked AS (
  SELECT *, (count(*) OVER same + 1) / 2.0 AS middle,
         row_number() OVER (same ORDER BY false_cost) AS by_false_cost,
         row_number() OVER (same ORDER BY cost) AS by_cost,
         row_number() OVER (same ORDER BY split_saving) AS by_split_saving,
         row_number() OVER (same ORDER BY saving) AS by_saving
  FROM runs WHERE setting = 'quiet' WINDOW same AS (PARTITION BY workload, level))
SELECT min(id) AS id, workload, level, expected, positive, count(*) AS runs,
       sum(instr(expected, found) OR expected = 'quiet' AND found IN ('clean', 'inconclusive') OR 0)
         AS hits,
       sum(found NOT IN ('clean', 'inconclusive')) AS alarms,
       sum(found = 'true') AS told_not_to_pad,
       group_concat(DISTINCT found) AS found,
       avg(false_cost) FILTER (WHERE abs(by_false_cost - middle) < 1) AS false_cost,
       avg(cost) FILTER (WHERE abs(by_cost - middle) < 1) AS cost,
       avg(split_saving) FILTER (WHERE abs(by_split_saving - middle) < 1) AS split_saving,
       avg(saving) FILTER (WHERE abs(by_saving - middle) < 1) AS saving,
       sum(at_access) AS at_access, sum(recovered) AS recovered
FROM ranked GROUP BY workload, level;

-- A label holds if the twin's CPU time bears it out. A twin that is slower saves nothing.
ALTER TABLE cases ADD COLUMN holds AS (iif(positive, saving >= 15, saving < 3));
ALTER TABLE cases ADD COLUMN false_is_near AS (abs(false_cost - max(split_saving, 0)) <= 15);
ALTER TABLE cases ADD COLUMN cost_is_near AS (abs(cost - max(saving, 0)) <= 15);

.mode column
SELECT workload, level, expected, found, hits || '/' || runs || iif(holds, '', ' ?') AS "right",
       format('%4.0f%%', false_cost) || iif(false_is_near, '', ' !') AS "false",
       format('%4.0f%%', split_saving) AS split,
       format('%4.0f%%', cost) || iif(cost_is_near, '', ' !') AS cost,
       format('%4.0f%%', saving) AS unshared,
       format('%4.0f%%', 100.0 * recovered / at_access) AS addresses
FROM cases ORDER BY NOT positive, workload, level;

.print
.print 'false and cost are what c2cdb says; split and unshared are what those twins save.'
.print '! More than 15 points apart.'
.print '? The twin does not bear the label out. Only the costs of such a positive are scored.'
.print

SELECT workload AS "passes the gate beside busy loops" FROM runs
WHERE setting = 'busy' AND positive AND gate = 0;

WITH rankings AS (
  SELECT (SELECT count(*) = 3 FROM right_lines AS heavier, right_lines AS lighter
          WHERE heavier.run = runs.id AND lighter.run = runs.id
            AND heavier.address < lighter.address AND heavier.cost > lighter.cost) AS in_order
  FROM runs WHERE workload = 'weights_3_2_1' AND setting = 'quiet'),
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
  SELECT 'false cost within 15 points of the split''s saving', sum(false_is_near), count(*), 0.9
  FROM cases WHERE positive
  UNION ALL
  SELECT 'whole cost within 15 points of the unshared saving', sum(cost_is_near), count(*), 0.9
  FROM cases WHERE positive
  UNION ALL
  SELECT 'split saves under 5%: at most 15% called false', sum(false_cost <= 15), count(*), 1
  FROM cases WHERE positive AND split_saving < 5
  UNION ALL
  SELECT 'split saves over 20%: runs not told not to pad', sum(runs - told_not_to_pad), sum(runs), 1
  FROM cases WHERE positive AND split_saving > 20
  UNION ALL
  SELECT 'positives that do not pass the gate beside busy loops', sum(gate <> 0), count(*), 1
  FROM runs WHERE setting = 'busy' AND positive
  UNION ALL
  SELECT 'runs that rank weights of 3:2:1 in order', sum(in_order), count(*), 1 FROM rankings
  UNION ALL
  SELECT 'ticks at an access that got its address', sum(recovered), sum(at_access), 0.9
  FROM cases WHERE workload <> 'read_only_chase'
  UNION ALL
  SELECT 'the same, with a list walk that loses every address', sum(recovered), sum(at_access), 0
  FROM cases)
SELECT target, part || ' of ' || whole AS measured,
       format('%.0f%%', 100 * needed) AS needed,
       iif(part >= needed * whole, 'met', 'MISSED') AS result
FROM targets WHERE whole > 0;
