{# `scale`: a column's differences are multiplied by 1 / its spread in the baseline, or 0 if it has none. #}
baseline_values AS (
    SELECT {{ groups }}{{ each('if(isnan(x#), NULL, x#) AS x#', m) }}
    FROM unscaled_points
    WHERE {{ 'NOT is_source AND ' if reference }}NOT ({{ each('isinf(x#)', m, ' OR ') }})
),
{% if scale == 'winsorized' %}
limits AS (
    SELECT {{ groups }}{{ each('sorted#[pulled# + 1] AS low#, sorted#[-pulled# - 1] AS high#', m) }}
    FROM (
        SELECT {{ groups }}{{ each('list_sort(list(x#) FILTER (x# IS NOT NULL), \'ASC\') AS sorted#, greatest(1, count(x#) // 100) AS pulled#', m) }}
        FROM baseline_values
        {{ by_group }}
    )
),
{% else %}
limits AS (SELECT {{ groups }}{{ each('min(x#) AS low#', m) }} FROM baseline_values {{ by_group }}),
{% endif %}
spreads AS (
    SELECT {{ each('baseline_values.g#, ', g, '') }}
        {{ each('min(x#) AS centre#, stddev_samp(x# - coalesce(low#, 0)) AS deviation#', m) }}
        {% if scale == 'winsorized' %}
        , {{ each('stddev_samp(greatest(least(x#, high#), low#) - low#) FILTER (x# IS NOT NULL AND low# < high#) AS winsorized#, first(low#) AS middle#', m) }}
        {% endif %}
    FROM baseline_values JOIN limits ON {{ engine.same_group('baseline_values', 'limits', g) }}
    {{ by_group | replace('g', 'baseline_values.g') }}
),
weights AS (
    SELECT {{ groups }}[{{ each('centre#', m) }}] AS centres,
    {% for axis in range(1, m + 1) %}
        CASE
        {% if scale == 'winsorized' %}
            WHEN winsorized{{ axis }} > {{ noise.NO_SPREAD | literal }} * abs(middle{{ axis }}) THEN 1 / winsorized{{ axis }}
        {% endif %}
            WHEN deviation{{ axis }} > {{ noise.NO_SPREAD | literal }} * abs(centre{{ axis }}) THEN 1 / deviation{{ axis }}
            ELSE 0
        END AS w{{ axis }}{{ ',' if not loop.last }}
    {% endfor %}
    FROM spreads
),
{% if reference %}
{# A new value against a constant reference is infinitely far, so no search is needed. #}
marked_points AS (
    SELECT unscaled_points.*, list_transform(
        list_zip([{{ each('x#', m) }}], centres, [{{ each('w#', m) }}]),
        lambda c: if(c[3] = 0 AND NOT isnan(c[1]) AND abs(c[1] - c[2]) > {{ noise.SAME_VALUE | literal }} * abs(c[2]), c[2], NULL)
    ) AS broken_constants
    FROM unscaled_points LEFT JOIN weights ON {{ engine.same_group('unscaled_points', 'weights', g) }}
    WHERE is_source
),
novel_points AS (
    SELECT *, list_position(list_transform(broken_constants, lambda c: c IS NOT NULL), true) AS blame,
        [{{ each('x#', m) }}] AS point, broken_constants[blame] AS expected
    FROM marked_points
    WHERE list_count(broken_constants) > 0
),
points AS (
    SELECT * EXCLUDE (broken_constants) FROM marked_points WHERE list_count(broken_constants) = 0
    UNION ALL
    SELECT * FROM unscaled_points WHERE NOT is_source
),
{% else %}
points AS (SELECT * FROM unscaled_points),
{% endif %}
