{# A row is flagged when its (k + 1)-th nearest neighbour is farther than d. Each d lies midway across
   a gap between such distances, so that rounding cannot change the count. #}
{% import 'frame/pieces.sql' as pieces with context %}
{% set numbered, kernel_ranks = not engine.reads_twice, false %}
{% set fields_read = ['score', 'baseline_rows'] %}
WITH
{% include 'frame/points.sql' %}
{% include 'dialects/' ~ engine.python_steps ~ '/kernel.sql' %}

{% call engine.stored('reaches') %}
    SELECT coalesce(score, {{ engine.infinity }}) AS reach, count(*) AS rows
    FROM scores
    WHERE score IS NOT NULL OR baseline_rows IS NOT NULL
    GROUP BY 1
{% endcall %},
{% call engine.stored('steps') %}
    SELECT *
    FROM (
        SELECT reach, lead(reach, 1, 0e0) OVER farthest_first AS next_reach,
            CAST(sum(rows) OVER farthest_first AS BIGINT) AS outliers
        FROM reaches
        WINDOW farthest_first AS (ORDER BY reach DESC)
    ) AS counted_reaches
    WHERE reach > next_reach * (1 + 1e-9)
{% endcall %},
round_steps AS (
    SELECT min(outliers) AS outliers
    FROM steps
    GROUP BY CASE{% for power in range(9, -1, -1) %}{% for first in (5, 2, 1) %} WHEN outliers >= {{ first * 10 ** power }} THEN {{ first * 10 ** power }}{% endfor %}{% endfor %} END
)
SELECT
    outliers,
    CAST(outliers AS {{ engine.double }}) / (SELECT sum(rows) FROM reaches) AS share,
    CASE WHEN {{ engine.is_infinite('reach') }} THEN 2 * next_reach ELSE next_reach / 2 + reach / 2 END AS d,
    next_reach AS d_from,
    reach AS d_below
FROM steps
WHERE outliers IN (SELECT outliers FROM round_steps)
ORDER BY outliers ASC
