{% extends 'columns/frame.sql' %}
{% set sigmas_a_spread = 1 %}

{% block fits %}
{% if engine.mad %}
{% call engine.stored('medians') %}
    SELECT {{ keys }}count(*) AS rows, {{ engine.quantile('x', 0.5, [0.5]) }} AS centre, {{ engine.mad('x') }} AS mad
    FROM baseline_values
    {{ by_keys }}
{% endcall %},
{% else %}
{% call engine.stored('centres') %}
{{ engine.quantiles('baseline_values', key_names, {'centre': ('x', 0.5)}) }}
{% endcall %},
deviations AS (SELECT {{ keys_of('centres') }}abs(x - centre) AS deviation FROM {{ joined('baseline_values', 'centres') }}),
mads AS (
{{ engine.quantiles('deviations', key_names, {'mad': ('deviation', 0.5)}) }}
),
{% call engine.stored('medians') %}
    SELECT centres.*, mad FROM {{ joined('centres', 'mads') }}
{% endcall %},
{% endif %}
quantiles AS (
    SELECT {{ keys }}rows, centre, centre AS lower, centre AS upper, 1.4826e0 * mad AS spread,
        CASE rows WHEN 1 THEN 0 WHEN 2 THEN 1 / 1.4826e0 ELSE {{ engine.infinity }} END AS highest
    FROM medians
),
{% include 'columns/quantile_fits.sql' %}

{% endblock %}
