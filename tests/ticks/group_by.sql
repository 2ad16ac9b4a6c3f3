CREATE TABLE sales (shop INTEGER, item TEXT, amount REAL);
INSERT INTO sales
  WITH RECURSIVE counter(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counter WHERE n < 1000000)
  SELECT n * 7919 % 10007, 'item ' || (n * 104729 % 50021), n % 1000 / 8.0 FROM counter;
SELECT count(*), max(total) FROM (SELECT sum(amount) AS total FROM sales GROUP BY item);
SELECT count(*), max(mean) FROM (SELECT avg(amount) AS mean FROM sales GROUP BY shop);
SELECT count(*), max(n) FROM (SELECT count(*) AS n FROM sales GROUP BY shop, item);
