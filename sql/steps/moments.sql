{# moments(keys.., rows, origin, centre, spread): the mean and the sample standard deviation. #}
{% set large, unit = rounding.LARGE, rounding.SAFE_UNIT %}
{% if is_windowed %}
{% set in_baseline = engine.is_finite('x') ~ (' AND NOT is_source' if reference else '') %}
{% set window = 'WINDOW baseline AS (' ~ ('PARTITION BY ' ~ key_names | join(', ') if keys else '') ~ ')' %}
{% call engine.step('origins', 'A rough mean to measure from, and a unit in which no square overflows.') %}
    SELECT *, count(known) OVER baseline AS rows, sum(known / 1e9) OVER baseline / count(known) OVER baseline * 1e9 AS origin,
        CASE WHEN max(abs(known)) OVER baseline > {{ large | literal }} THEN {{ unit | literal }}
            WHEN max(abs(known)) OVER baseline < {{ (1 / large) | literal }} THEN {{ (1 / unit) | literal }} ELSE 1 END AS unit
    FROM (SELECT *, CASE WHEN {{ in_baseline }} THEN x END AS known FROM cells) AS marked_cells {{ window }}
{% endcall %}
{% call engine.step('moments', 'The mean and the sample standard deviation.') %}
    SELECT *, avg(gap) OVER baseline * unit AS centre, {{ engine.deviation('gap', over=' OVER baseline') }} * unit AS deviation
    FROM (SELECT *, known / unit - origin / unit AS gap FROM origins) AS gaps {{ window }}
{% endcall %}
{% else %}
{% macro deviation(x) %}sqrt(abs(avg({{ x }} * {{ x }}) - avg({{ x }}) * avg({{ x }})) * count(*) / nullif(count(*) - 1, 0)){% endmacro %}
{% call engine.stored('first_moments', 'One pass is exact enough, unless the mean outweighs the spread.') %}
    SELECT {{ keys }}count(*) AS rows, avg(x) AS mean, avg(x * x) AS mean_square, {{ deviation('x') }} AS deviation
    FROM baseline_values{{ by_keys }}
{% endcall %}
{% call engine.indexed('delicate', 'Such groups are measured again, from their mean and in a safe unit. With none, that is free.') %}
    SELECT {{ keys }}CASE WHEN {{ engine.is_finite('mean') }} THEN mean ELSE 0 END AS origin,
        CASE WHEN mean_square > {{ (large ** 2) | literal }} THEN {{ unit | literal }} WHEN mean_square < {{ (large ** -2) | literal }} THEN {{ (1 / unit) | literal }} ELSE 1 END AS unit
    FROM first_moments
    WHERE NOT (mean_square BETWEEN {{ (large ** -2) | literal }} AND {{ (large ** 2) | literal }} AND mean * mean < 0.75e0 * mean_square)
{% endcall %}
{% call engine.indexed('second_moments', 'The second pass.') %}
    SELECT {{ keys }}avg(gap) AS centre, {{ deviation('gap') }} AS deviation
    FROM (SELECT {{ keys_of('delicate') }}(x - origin) / unit AS gap FROM {{ joined('baseline_values', 'delicate') }}) AS gaps{{ by_keys }}
{% endcall %}
{% call engine.step('moments', 'The mean and the sample standard deviation.') %}
    SELECT {{ keys_of('first_moments') }}rows, coalesce(origin, mean) AS origin, coalesce(centre * unit, 0) AS centre,
        coalesce(second_moments.deviation * unit, first_moments.deviation) AS deviation
    FROM {{ joined('first_moments', 'delicate', 'LEFT') }} LEFT JOIN second_moments ON {{ engine.same_keys('first_moments', 'second_moments', key_names) }}
{% endcall %}
{% endif %}
