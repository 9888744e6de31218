{# A row is flagged when its (k + 1)-th nearest neighbour is farther than d. Each d lies midway across
   a gap between such distances, so that rounding cannot change the count. #}
{% import 'frame/pieces.sql' as pieces with context %}
{% set numbered = false %}
WITH
{% include 'frame/points.sql' %}
{% include 'frame/kernel.sql' %}

reaches AS (
    SELECT coalesce(score, {{ engine.infinity }}) AS reach, count(*) AS rows
    FROM scores
    WHERE score IS NOT NULL OR baseline_rows IS NOT NULL
    GROUP BY ALL
),
steps AS (
    SELECT reach, lead(reach, 1, 0) OVER farthest_first AS next_reach,
        (sum(rows) OVER farthest_first)::BIGINT AS outliers, sum(rows) OVER () AS judged
    FROM reaches
    WINDOW farthest_first AS (ORDER BY reach DESC)
    QUALIFY reach > next_reach * (1 + 1e-9)
),
chosen AS (
    SELECT min(outliers) AS outliers
    FROM steps, unnest([1, 2, 5]) AS digits(digit), range(12) AS powers(power)
    WHERE outliers >= digit * 10 ** power
    GROUP BY digit, power
)
SELECT
    outliers,
    CAST(outliers AS DOUBLE) / judged AS share,
    if(isinf(reach), 2 * next_reach, next_reach / 2 + reach / 2) AS d,
    next_reach AS d_from,
    reach AS d_below
FROM steps SEMI JOIN chosen USING (outliers)
ORDER BY outliers ASC
