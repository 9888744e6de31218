{# A row is flagged when its (k + 1)-th nearest neighbour is farther than d. Each d lies midway between
   two such distances, so that rounding cannot change the count. #}
{% set numbered = false %}
WITH
{% include 'frame/points.sql' %}
{% with method = 'knn', options = search %}
{% include 'frame/kernel.sql' %}
{% endwith %}
reaches AS (
    SELECT coalesce(score, {{ engine.infinity }}) AS reach, count(*) AS rows
    FROM scores
    WHERE score IS NOT NULL OR baseline_rows IS NOT NULL
    GROUP BY ALL
),
steps AS (
    SELECT rows, reach, lead(reach, 1, 0) OVER farthest_first AS next_reach,
        (sum(rows) OVER farthest_first)::BIGINT AS outliers, sum(rows) OVER () AS judged
    FROM reaches
    WINDOW farthest_first AS (ORDER BY reach DESC)
),
targets AS (SELECT digit * 10 ** power AS target FROM unnest([1, 2, 5]) AS digits(digit), range(12) AS powers(power))
SELECT
    outliers,
    CAST(outliers AS DOUBLE) / judged AS share,
    CASE
        WHEN isinf(reach) THEN 2 * next_reach
        WHEN next_reach / 2 + reach / 2 < reach THEN next_reach / 2 + reach / 2
        ELSE next_reach
    END AS d,
    next_reach AS d_from,
    reach AS d_below
FROM steps, column_types
WHERE reach > 0 AND EXISTS (SELECT 1 FROM targets WHERE target > outliers - rows AND target <= outliers)
ORDER BY outliers ASC
