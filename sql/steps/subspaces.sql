{# From `points` to `baseline` and `queries`, whose coordinates c1.. are complete. A subspace is a group and a set of
   columns: a row is judged in that of the columns it has, against the rows that have those too. #}
{% import 'steps/metrics.sql' as metrics with context %}
{% set weighted, ranks_reference = call.scale != 'none', reference and call.n %}
{% set is_missing = engine.is_missing('x#') %}
{% if weighted %}
{% include 'steps/scales.sql' %}
{% endif %}
{% if weighted and reference %}
{% set is_novel = 'is_source AND w# = 0 AND NOT ' ~ is_missing ~ ' AND abs(x# - constant#) > ' ~ rounding.SAME_VALUE | literal ~ ' * abs(constant#)' %}
{% call engine.stored('marked_points', 'A new value in a column where the reference is constant is infinitely far.') %}
    SELECT points.*, CASE {{ each('WHEN ' ~ is_novel ~ ' THEN #', m, '\n        ') }} END AS novel
    FROM points LEFT JOIN weights ON {{ engine.same_group('points', 'weights', g) }}
{% endcall %}
{% endif %}
{% call engine.step('finite_points', 'A row that holds Infinity needs no search. The others say which columns they have.') %}
    SELECT *, {{ each('NOT ' ~ is_missing ~ ' AS has#', m) }} FROM {{ 'marked_points WHERE novel IS NULL AND' if weighted and reference else 'points WHERE' }} NOT ({{ each(engine.is_infinite('x#'), m, ' OR ') }})
{% endcall %}
{% set in_group = 'PARTITION BY ' ~ each('g#', g) if g else '' %}
{% call engine.step('patterns', 'The patterns of missing values.') %}
    SELECT {{ groups }}{{ each('has#', m) }}, count(*) OVER ({{ in_group }}) AS pattern_count,
        1e0 * count(*){{ ' FILTER (WHERE is_source)' if reference and not ranks_reference }} * sum(count(*){{ ' FILTER (WHERE NOT is_source)' if reference }}) OVER ({{ in_group }}) AS pairs
    FROM finite_points WHERE {{ each('has#', m, ' AND ' if call.metric == 'haversine' else ' OR ') }} GROUP BY {{ groups }}{{ each('has#', m) }}
{% endcall %}
{# Every later step needs a subspace's number, so no optimiser skips these checks or starts the join before them. #}
{% call engine.stored('subspaces', 'A row is judged on the columns that it has, so each pattern gets a number.') %}
    SELECT {{ groups }}{{ each('has#', m) }}, CASE WHEN pattern_count > {{ limits.MOST_PATTERNS_FITTED }}
            THEN {{ engine.fail(limits.too_many_patterns(limits.MOST_PATTERNS_FITTED) | literal, 'BIGINT') }}
        {% if call.pair_limit %}
        WHEN sum(pairs) OVER () > {{ call.pair_limit.most }}
            THEN {{ engine.fail(call.pair_limit.problem | literal, 'BIGINT') }}
        {% endif %}
        ELSE row_number() OVER () END AS subspace FROM patterns
{% endcall %}
{% set value = 'CASE WHEN subspaces.has# THEN x# ELSE 0e0 END' ~ (' * coalesce(weights.w#, 1)' if weighted and call.metric == 'cosine' else '') %}
{% set step = engine.step if metrics.unit_vectors else engine.stored %}
{% call step('projected_points' if metrics.unit_vectors else 'located_points', 'Each row, in every subspace whose columns it has.') %}
    SELECT subspace, row_id, {{ 'NOT is_source' if reference else 'true' }} AS in_baseline, {{ 'is_source AND ' if reference and not ranks_reference }}{{ each('subspaces.has# = finite_points.has#', m, ' AND ') }} AS is_query,
        {{ each('coalesce(weights.w#, 1) AS w#, ', m, '') if weighted }}{{ each(value ~ (' AS v#' if metrics.unit_vectors else ' AS c#'), m) }}
    FROM finite_points JOIN subspaces ON {{ engine.same_group('finite_points', 'subspaces', g) ~ ' AND ' if g }}{{ each('subspaces.has# <= finite_points.has#', m, ' AND ') }}
    {% if weighted %}
    LEFT JOIN weights ON {{ engine.same_group('finite_points', 'weights', g) }}
    {% endif %}
{% endcall %}
{% if call.metric == 'haversine' %}
{% call engine.stored('located_points', 'Its place on the unit sphere.') %}
    SELECT *{% for axis in (1, 2, 3) %},
        {{ metrics.on_sphere('v1', 'v2', axis) }} AS c{{ axis }}{% endfor %}

    FROM projected_points
{% endcall %}
{% elif call.metric == 'cosine' %}
{% call engine.stored('located_points', 'Its direction. Dividing by the largest value first avoids overflow.') %}
    SELECT *, {{ each('v# / peak / length AS c#', m) }}
    FROM (
        SELECT *, sqrt({{ each('(v# / peak) * (v# / peak)', m, ' + ') }}) AS length
        FROM (SELECT *, {{ engine.greatest(several('abs(v#)', m)) }} AS peak FROM projected_points{{ engine.once }}) AS peaks
        WHERE peak > 0{{ engine.once }}
    ) AS lengths
{% endcall %}
{% endif %}
{% call engine.inlined('baseline', 'The rows to judge by.') %}
    SELECT * FROM located_points WHERE in_baseline
{% endcall %}
{% call engine.indexed('queries', 'The rows to judge, with how many others there are.') %}
    SELECT *, baseline_rows - CAST(in_baseline AS INTEGER) AS others FROM located_points
    JOIN (SELECT subspace, count(*) FILTER (WHERE in_baseline) AS baseline_rows FROM located_points GROUP BY subspace) AS sizes USING (subspace) WHERE is_query
{% endcall %}
