{# From `points` to `baseline` and `queries`, whose coordinates c1.. are complete. A layer is a group and
   a set of columns: a row is judged in the layer of the columns it has, against the rows that have those too. #}
{% import 'neighbours/metrics.sql' as metrics with context %}
{% set weighted = scale != 'none' %}
{% set is_missing = engine.is_missing('x#') %}
finite_points AS (
    SELECT * FROM points WHERE NOT ({{ each(engine.is_infinite('x#'), m, ' OR ') }})
),
{% set in_group = 'PARTITION BY ' ~ each('g#', g) if g else '' %}
patterns AS (
    SELECT *, count(*) OVER ({{ in_group }}) AS pattern_count, sum(offered) OVER ({{ in_group }}) AS group_rows
    FROM (
        SELECT {{ groups }}{{ each('has#', m) }}, count(*){{ ' FILTER (WHERE is_source)' if reference and not n }} AS asking,
            count(*){{ ' FILTER (WHERE NOT is_source)' if reference }} AS offered
        FROM (SELECT *, {{ each('NOT ' ~ is_missing ~ ' AS has#', m) }} FROM finite_points) AS marked_points
        GROUP BY {{ groups }}{{ each('has#', m) }}
    ) AS counted_patterns
    WHERE {{ each('has#', m, ' AND ' if metric == 'haversine' else ' OR ') }}
),
{# Every later step needs a layer's number, so no optimiser skips these checks or starts the join before them. #}
{% call engine.stored('layers') %}
    SELECT CASE
            WHEN pattern_count > {{ limits.MOST_PATTERNS_FITTED }}
                THEN {{ engine.fail(limits.too_many_patterns(limits.MOST_PATTERNS_FITTED) | literal, 'BIGINT') }}
            {% if most_pairs %}
            WHEN sum(1e0 * asking * group_rows) OVER () > {{ most_pairs }}
                THEN {{ engine.fail(too_many_pairs | literal, 'BIGINT') }}
            {% endif %}
            ELSE row_number() OVER ()
        END AS layer, {{ groups }}{{ each('has#', m) }}
    FROM patterns
{% endcall %},
layered_points AS (
    SELECT layer, row_id,
        {{ 'NOT is_source' if reference else 'true' }} AS in_baseline,
        {{ 'is_source AND ' if reference and not n }}{{ each('has# <> ' ~ is_missing, m, ' AND ') }} AS is_query,
        {% if weighted %}
        {{ each('coalesce(weights.w#, 1) AS w#', m) }},
        {% endif %}
        {{ each('CASE WHEN has# THEN x# ELSE 0e0 END' ~ (' * coalesce(weights.w#, 1)' if weighted and metric == 'cosine' else '') ~ ' AS v#', m) }}
    FROM finite_points
    JOIN layers ON {{ engine.same_group('finite_points', 'layers', g) }}
        AND NOT ({{ each('has# AND ' ~ is_missing, m, ' OR ') }})
    {% if weighted %}
    LEFT JOIN weights ON {{ engine.same_group('finite_points', 'weights', g) }}
    {% endif %}
),
{% call engine.stored('located_points') %}
    {% if metric == 'haversine' %}
    SELECT *{% for axis in (1, 2, 3) %},
        {{ metrics.on_sphere('v1', 'v2', axis) }} AS c{{ axis }}{% endfor %}

    FROM layered_points
    {% elif metric == 'cosine' %}
    SELECT *, {{ each('v# / peak / length AS c#', m) }}
    FROM (
        SELECT *, sqrt({{ each('(v# / peak) * (v# / peak)', m, ' + ') }}) AS length
        FROM (SELECT *, {{ engine.greatest(several('abs(v#)', m)) }} AS peak FROM layered_points{{ engine.once }}) AS peaks
        WHERE peak > 0{{ engine.once }}
    ) AS lengths
    {% else %}
    SELECT *, {{ each('v# AS c#', m) }} FROM layered_points
    {% endif %}
{% endcall %},
baseline AS {{ engine.inlined }}(SELECT * FROM located_points WHERE in_baseline),
{% call engine.indexed('queries') %}
    SELECT *, baseline_rows - CAST(in_baseline AS INTEGER) AS others
    FROM located_points
    JOIN (SELECT layer, count(*) FILTER (WHERE in_baseline) AS baseline_rows FROM located_points GROUP BY layer) AS sizes USING (layer)
    WHERE is_query
{% endcall %},
