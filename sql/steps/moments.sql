{# moments(keys.., rows, origin, centre, spread): the mean and the sample standard deviation. #}
{% set large, unit = rounding.LARGE, rounding.SAFE_UNIT %}
{% if is_windowed %}
{% set in_baseline = engine.is_finite('x') ~ (' AND NOT is_source' if reference else '') %}
{% set window = 'WINDOW baseline AS (' ~ ('PARTITION BY ' ~ key_names | join(', ') if keys else '') ~ ')' %}
{% call engine.step('known_cells', 'Only finite values are in the baseline.') %}
    SELECT *, CASE WHEN {{ in_baseline }} THEN x END AS known FROM cells
{% endcall %}
{% call engine.step('origins', 'A rough mean to measure from, and a unit in which no square overflows.') %}
    SELECT *, count(known) OVER baseline AS rows,
        sum(known / 1024) OVER baseline / count(known) OVER baseline * 1024 AS origin,
        CASE WHEN max(abs(known)) OVER baseline > {{ large | literal }} THEN {{ unit | literal }}
            WHEN max(abs(known)) OVER baseline < {{ (1 / large) | literal }} THEN {{ (1 / unit) | literal }} ELSE 1 END AS unit
    FROM known_cells {{ window }}
{% endcall %}
{% call engine.step('moments', 'The mean, as origin + centre, and the sample standard deviation.') %}
    SELECT *, avg(gap) OVER baseline * unit AS centre,
        {{ engine.deviation('gap', over=' OVER baseline') }} * unit AS deviation
    FROM (SELECT *, known / unit - origin / unit AS gap FROM origins) AS gaps {{ window }}
{% endcall %}
{% else %}
{% if not keys %}
{% call engine.stored('shifts', 'Sums cancel less if they are taken from near the mean.') %}
    SELECT coalesce(avg(x), 0) AS shift FROM (SELECT x FROM baseline_values LIMIT 1000) AS first_values
{% endcall %}
{% endif %}
{% call engine.stored('first_moments', 'One pass is exact enough, unless the mean outweighs the spread.') %}
    SELECT {{ keys }}count(*) AS rows, {{ '0' if keys else '(SELECT shift FROM shifts)' }} AS shift, sum(gap) / nullif(count(*), 0) AS mean, sum(gap * gap) / nullif(count(*), 0) AS mean_square
    FROM (SELECT {{ keys }}{{ 'x AS gap FROM baseline_values' if keys else 'x - shift AS gap FROM shifts CROSS JOIN baseline_values' }}) AS gaps{{ by_keys }}
{% endcall %}
{% set size = 'shift * shift + mean_square' %}
{% call engine.indexed('delicate', 'Such groups are measured again, from their mean and in a safe unit. With none, that is free.') %}
    SELECT {{ keys }}CASE WHEN {{ engine.is_finite('shift + mean') }} THEN shift + mean ELSE 0 END AS origin,
        CASE WHEN {{ size }} > {{ (large ** 2) | literal }} THEN {{ unit | literal }} WHEN {{ size }} < {{ (large ** -2) | literal }} THEN {{ (1 / unit) | literal }} ELSE 1 END AS unit
    FROM first_moments
    {# Rounding in a sum grows with its rows, and the subtraction multiplies it. #}
    WHERE NOT ({{ size }} BETWEEN {{ (large ** -2) | literal }} AND {{ (large ** 2) | literal }}
        AND mean_square < (mean_square - mean * mean) * {{ engine.greatest(['5', '4e7 / (rows + 400)']) }})
{% endcall %}
{% call engine.indexed('second_moments', 'The second pass.') %}
    SELECT {{ keys }}avg(gap) AS mean, avg(gap * gap) AS mean_square
    FROM (SELECT {{ keys_of('delicate') }}(x - origin) / unit AS gap FROM {{ joined('baseline_values', 'delicate') }}) AS gaps{{ by_keys }}
{% endcall %}
{% call engine.step('moments', 'The mean and the sample standard deviation.') %}
{% macro variance(step) %}abs({{ step }}.mean_square - {{ step }}.mean * {{ step }}.mean) * rows / nullif(rows - 1, 0){% endmacro %}
    SELECT {{ keys_of('first_moments') }}rows, coalesce(origin, shift) AS origin, coalesce(second_moments.mean * unit, first_moments.mean) AS centre,
        coalesce(sqrt({{ variance('second_moments') }}) * unit, sqrt({{ variance('first_moments') }})) AS deviation
    FROM {{ joined('first_moments', 'delicate', 'LEFT') }} LEFT JOIN second_moments ON {{ engine.same_keys('first_moments', 'second_moments', key_names) }}
{% endcall %}
{% endif %}
