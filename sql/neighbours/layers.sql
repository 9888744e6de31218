{# From `points` to `baseline` and `queries`, whose coordinates c1.. are complete. A layer is a group and
   a set of columns: a row is judged in the layer of the columns it has, against the rows that have those too. #}
{% import 'neighbours/metrics.sql' as metrics with context %}
{% set weighted = scale != 'none' %}
finite_points AS (
    SELECT * FROM points WHERE NOT ({{ each('isinf(x#)', m, ' OR ') }})
),
layers AS MATERIALIZED (
    SELECT row_number() OVER () AS layer, *
    FROM (SELECT DISTINCT {{ groups }}{{ each('NOT isnan(x#) AS has#', m) }} FROM finite_points)
    WHERE {{ each('has#', m, ' AND ' if metric == 'haversine' else ' OR ') }}
),
layered_points AS (
    SELECT layer, row_id,
        {{ 'NOT is_source' if reference else 'true' }} AS in_baseline,
        {{ 'is_source AND ' if reference and not n }}{{ each('has# <> isnan(x#)', m, ' AND ') }} AS is_query,
        {% if weighted %}
        {{ each('coalesce(weights.w#, 1) AS w#', m) }},
        {% endif %}
        {{ each('if(has#, x#, 0)' ~ (' * coalesce(weights.w#, 1)' if weighted and metric == 'cosine' else '') ~ ' AS v#', m) }}
    FROM finite_points
    JOIN layers ON {{ engine.same_group('finite_points', 'layers', g) }}
        AND NOT ({{ each('has# AND isnan(x#)', m, ' OR ') }})
    {% if weighted %}
    LEFT JOIN weights ON {{ engine.same_group('finite_points', 'weights', g) }}
    {% endif %}
),
located_points AS MATERIALIZED (
    {% if metric == 'haversine' %}
    SELECT *{% for axis in (1, 2, 3) %},
        {{ metrics.on_sphere('v1', 'v2', axis) }} AS c{{ axis }}{% endfor %}

    FROM layered_points
    {% elif metric == 'cosine' %}
    SELECT *, {{ each('v# / peak / length AS c#', m) }}
    FROM (
        SELECT *, sqrt({{ each('(v# / peak) * (v# / peak)', m, ' + ') }}) AS length
        FROM (SELECT *, greatest({{ each('abs(v#)', m) }}) AS peak FROM layered_points)
        WHERE peak > 0
    )
    {% else %}
    SELECT *, {{ each('v# AS c#', m) }} FROM layered_points
    {% endif %}
),
baseline AS (SELECT * FROM located_points WHERE in_baseline),
queries AS (
    SELECT *, baseline_rows - in_baseline::INTEGER AS others
    FROM located_points
    JOIN (SELECT layer, count(*) FILTER (in_baseline) AS baseline_rows FROM located_points GROUP BY layer) USING (layer)
    WHERE is_query
),
