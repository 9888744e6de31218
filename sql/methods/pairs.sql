{% import 'steps/metrics.sql' as metrics with context %}
{% include 'steps/points.sql' %}
{% include 'steps/subspaces.sql' %}
{% call engine.step('pairs', 'Each row with each other row.') %}
    SELECT queries.row_id AS row_a, baseline.row_id AS row_b, {{ metrics.between }} AS distance
    FROM queries JOIN baseline ON baseline.subspace = queries.subspace AND baseline.row_id <> queries.row_id
    {% if call.d is not none %}
    WHERE {{ metrics.between }} <= {{ call.d | literal }}
    {% endif %}
{% endcall %}
{% call engine.stored('whole_rows', "Each of the source's rows as one value.") %}
    SELECT _outlier_key AS row_id, {{ engine.record(source.columns) }} AS whole FROM source
{% endcall %}

SELECT row_a, row_b, firsts.whole AS a, seconds.whole AS b, distance
FROM pairs
JOIN whole_rows AS firsts ON firsts.row_id = row_a
JOIN whole_rows AS seconds ON seconds.row_id = row_b
ORDER BY row_a ASC, row_b ASC
