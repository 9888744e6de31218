{# Exact quantiles in one scan that holds few of the values. A sample brackets each, five sigmas to either side. Values at
   or beyond a bracket's ends are only counted, and those inside are sorted. Should one miss, every value is taken. #}
{% set by_keys = ' GROUP BY ' ~ keys | join(', ') if keys else '' %}
{% macro of(table) %}{% for key in keys %}{{ table }}.{{ key }}, {% endfor %}{% endmacro %}
{% macro at(place, n) -%}
CASE WHEN {{ place }} < below{{ n }} THEN NULL WHEN {{ place }} < to_low{{ n }} THEN low{{ n }}
                WHEN {{ place }} < to_high{{ n }} THEN coalesce(inside{{ n }}[{{ place }} - to_low{{ n }} + 1], high{{ n }}) END
{%- endmacro %}
{% set count = wanted | length %}
    WITH brackets AS (
        SELECT {{ keys | leading }}{% for fraction in wanted.values() %}{% set middle = fraction | literal ~ ' * len(sorted)' %}
            coalesce(sorted[greatest(floor({{ middle }} - reach), 0)::BIGINT], '-inf') AS low{{ loop.index }},
            coalesce(sorted[ceil({{ middle }} + reach)::BIGINT], 'inf') AS high{{ loop.index }}{{ ',' if not loop.last }}
        {% endfor %}
        FROM (SELECT {{ keys | leading }}list_sort(list(x), 'ASC') AS sorted, 2 + 2.5e0 * sqrt(count(*)) AS reach FROM {{ sample }}{{ by_keys }})
    ), counts AS (
        SELECT {{ of('known') }}count(*) AS rows,
            {{ each("count_if(x < low#)::BIGINT AS below#, count_if(x <= low#)::BIGINT AS to_low#, count_if(x <= high#)::BIGINT AS to_high#,
            list_sort(list(x) FILTER (x > low# AND x < high#), 'ASC') AS inside#", count, ',\n            ') }}
        FROM {{ table }} AS known {{ 'LEFT JOIN brackets ON ' ~ engine.same_keys('known', 'brackets', keys) ~ ' GROUP BY ' ~ of('known')[:-2] if keys else 'CROSS JOIN brackets' }}
    ), found AS MATERIALIZED (
        SELECT {{ keys | leading }}rows{% for name in wanted %}, under{{ loop.index }} + place{{ loop.index }} % 1 * (over{{ loop.index }} - under{{ loop.index }}) AS {{ name }}{% endfor %}

        FROM (
            SELECT {{ of('counts') }}rows{% for fraction in wanted.values() %}{% set n = loop.index %}, {{ fraction | literal }} * (rows - 1) AS place{{ n }},
                {{ at('floor(place%d)::BIGINT' % n, n) }} AS under{{ n }},
                {{ at('ceil(place%d)::BIGINT' % n, n) }} AS over{{ n }}{% endfor %}

            FROM counts LEFT JOIN brackets ON {{ engine.same_keys('counts', 'brackets', keys) }}
        )
    )
    {% set missed = wanted | join(' + ') ~ ' IS NULL AND rows > 0' %}
    FROM found WHERE NOT ({{ missed }})
    UNION ALL
    SELECT {{ of('known') }}count(*){% for fraction in wanted.values() %}, {{ engine.quantile('x', fraction, wanted.values() | list) }}{% endfor %}

    FROM {{ table }} AS known JOIN (FROM found WHERE {{ missed }}) AS missed ON {{ engine.same_keys('known', 'missed', keys) }}
    GROUP BY {{ of('known') }}rows
    {# There is at most a row for each column. Unless it is told so, DuckDB 1 stores the values to join them to these. #}
    LIMIT {{ limits.MOST_COLUMNS if keys else 1 }}
