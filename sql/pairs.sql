{% import 'neighbours/metrics.sql' as metrics with context %}
{% import 'frame/pieces.sql' as pieces with context %}
{% set numbered = true %}
WITH
{% include 'frame/points.sql' %}
{% include 'neighbours/layers.sql' %}

pairs AS (
    SELECT queries.row_id AS row_a, baseline.row_id AS row_b, {{ metrics.between }} AS distance
    FROM queries JOIN baseline ON baseline.layer = queries.layer AND baseline.row_id <> queries.row_id
    {% if d is not none %}
    WHERE {{ metrics.between }} <= {{ d | literal }}
    {% endif %}
),
{% call engine.stored('whole_rows') %}
    SELECT _outlier_key AS row_id, {{ engine.record(layout) }} AS whole FROM source
{% endcall %}
SELECT row_a, row_b, firsts.whole AS a, seconds.whole AS b, distance
FROM pairs
JOIN whole_rows AS firsts ON firsts.row_id = row_a
JOIN whole_rows AS seconds ON seconds.row_id = row_b
WHERE {{ pieces.row_type }} IS NOT NULL
ORDER BY row_a ASC, row_b ASC
