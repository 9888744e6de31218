{# How many finite points lie in each bin. `grids` gives each axis's start, bin width and bins; beyond it is -1 or that number. #}
{% include 'plots/points.sql' %}
{% call engine.step('binned_points', 'Each with its bin.') %}
    SELECT
    {% for start, width, count in grids %}
        {% set place = '(x' ~ loop.index ~ ' - ' ~ start | literal ~ ') / ' ~ width | literal ~ ' + 1' %}
        CAST(floor({{ engine.least([engine.greatest([place, 0]), count + 1]) }}) AS INTEGER) - 1 AS bin{{ loop.index }}{{ ',' if not loop.last }}
    {% endfor %}
    FROM points
    WHERE {{ each(engine.is_finite('x#'), m, ' AND ') }}
{% endcall %}

SELECT {{ each('bin#', m) }}, count(*) AS rows FROM binned_points GROUP BY {{ each('bin#', m) }}
