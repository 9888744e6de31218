{# The frame of the neighbour methods. As SQL, a method fills `measures` with steps that end in
   measures(row_id, score, detail). What it expects is the median of the `rows_that_explain` nearest rows. #}
{% extends 'frame/frame.sql' %}
{% import 'neighbours/metrics.sql' as metrics with context %}
{% set unit = "' km'" if metric == 'haversine' else "''" %}

{% block scores %}
{% if uses_kernel %}
{{ super() }}
{%- else %}
{% include 'neighbours/layers.sql' %}
{% block measures %}{% endblock %}
scores AS (
    SELECT {{ groups }}row_id, {{ 'is_source::INTEGER' if reference else 1 }} AS tally, baseline_rows, detail,
        if({{ each('isinf(x#)', m, ' OR ') }}, {{ engine.infinity }}, score) AS score, [{{ each('x#', m) }}] AS point
    FROM points LEFT JOIN queries USING (row_id) LEFT JOIN measures USING (row_id)
),
{% endif %}
{% endblock %}

{% block expectations %}
{% if not uses_kernel %}
centres AS (
    SELECT row_id, [{{ each('median(c#)', axes) }}] AS expected
    FROM (
        SELECT queries.row_id, {{ each('baseline.c#', axes) }}
        FROM queries JOIN baseline ON baseline.layer = queries.layer AND baseline.row_id <> queries.row_id
        WHERE queries.row_id IN (SELECT row_id FROM verdicts WHERE is_outlier)
        QUALIFY rank() OVER (PARTITION BY queries.row_id ORDER BY {{ metrics.between }} ASC) <= {{ rows_that_explain }}
    )
    GROUP BY row_id
),
{% endif %}
expectations AS (
    SELECT verdicts.*,
    {% if metric == 'haversine' %}
        [1, cos(radians(if(isfinite(point[1]), point[1], 0)))] AS gap_weights,
        [
            degrees(atan2(expected[3], sqrt(expected[1] ** 2 + expected[2] ** 2))),
            degrees(atan2(expected[2], expected[1])) + if(point[2] > 180 AND expected[2] < 0, 360, 0)
        ] AS normal_point
    {% else %}
        {{ ([1] * m) | literal if scale == 'none' else '[' ~ each('w#', m) ~ ']' }} AS gap_weights,
        {% if metric == 'cosine' %}
        {# The neighbours give a direction, and the row its own length. #}
        sqrt(list_sum(list_transform(point, lambda x, i: if(isnan(x), 0, x * gap_weights[i]) ** 2))) AS length,
        list_transform(expected, lambda x, i: x * length / nullif(gap_weights[i], 0)) AS normal_point
        {% else %}
        expected AS normal_point
        {% endif %}
    {% endif %}
    FROM verdicts
    {% if not uses_kernel %}
    LEFT JOIN centres USING (row_id)
    {% endif %}
    {% if scale != 'none' %}
    LEFT JOIN weights ON {{ engine.same_group('verdicts', 'weights', g) }}
    {% endif %}
),
{% endblock %}

{% block gap %}{{ 'abs(180 - (abs(x - normal_point[i]) + 180) % 360)' if metric == 'haversine' else super() }}{% endblock %}

{% block placeless %}
{% if metric == 'haversine' %}
WHEN baseline_rows IS NULL THEN 'haversine needs both latitude and longitude'
{% elif metric == 'cosine' %}
WHEN baseline_rows IS NULL THEN 'a row of zeros has no direction for cosine to compare'
{% endif %}
{% endblock %}
