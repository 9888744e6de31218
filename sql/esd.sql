{% extends 'columns/frame.sql' %}
{# `steps` holds every step's value, then their statistics, then their critical values. #}
{% set step_count = engine.quotient(engine.length('steps'), 3) %}
{% set step = engine.position(engine.slice('steps', 1, step_count), 'x') %}
{% set extras = {
    'outlier_critical': 'coalesce(' ~ engine.item('steps', step_count ~ ' * 2 + ' ~ step) ~ ', cut)',
    'outlier_statistic': engine.item('steps', step_count ~ ' + ' ~ step),
} %}
{% set inner_bounds = ['low_flagged', 'high_flagged'] %}
{% set details = inner_bounds + ['steps'] %}
{% set is_flagged = '(x <= low_flagged OR x >= high_flagged)' %}

{% block fits %}
{% call engine.stored('tests') %}
{{ engine.computed('esd', test, 'baseline_values', key_names) }}
{% endcall %},
fits AS (
    SELECT {{ keys }}rows,
    {% for name, place in dict(origin=1, centre=2, lower=2, upper=2, spread=3, cut=4, low_flagged=5, high_flagged=6).items() %}
        {{ engine.item('test', place) }} AS {{ name }},
    {% endfor %}
        {{ engine.item('test', 7) }} > 0 AS noted,
        {{ engine.slice('test', 8, engine.length('test')) }} AS steps,
        CASE WHEN rows > 2 THEN {{ engine.infinity }} END AS highest
    FROM tests
),
{% endblock %}
