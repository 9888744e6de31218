{% extends 'columns/frame.sql' %}
{% set sigmas_a_spread = 1.349 %}

{% block fits %}
quantiles AS MATERIALIZED (
    SELECT {{ keys }}rows, quartiles[1] AS lower, quartiles[2] AS centre, quartiles[3] AS upper, upper - lower AS spread,
        {# Among four rows or fewer, an extreme value drags a quartile with it. #}
        coalesce([0, 0.5e0, 1, 3][rows], {{ engine.infinity }}) AS highest
    FROM (
        SELECT {{ keys }}count(*) AS rows, quantile_cont(x, [0.25, 0.5, 0.75]) AS quartiles
        FROM baseline_values
        {{ by_keys }}
    )
),
{% include 'columns/quantile_fits.sql' %}

{% endblock %}
