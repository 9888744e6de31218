{% extends 'columns/frame.sql' %}
{% set sigmas_a_spread = 1 %}

{% block fits %}
quantiles AS MATERIALIZED (
    SELECT {{ keys }}count(*) AS rows, median(x) AS centre, centre AS lower, centre AS upper, 1.4826e0 * mad(x) AS spread,
        coalesce([0, 1 / 1.4826e0][rows], {{ engine.infinity }}) AS highest
    FROM baseline_values
    {{ by_keys }}
),
{% include 'columns/quantile_fits.sql' %}

{% endblock %}
