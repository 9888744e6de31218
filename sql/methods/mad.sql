{% extends 'steps/range_scores.sql' %}
{% set sigmas_a_spread, highest = 1, ['0', '1 / 1.4826e0'] %}

{% block fits %}
{% if engine.mad and not namespace %}
{% call engine.stored('quantiles', 'The median, and 1.4826 times the median distance from it.') %}
    SELECT {{ keys }}count(*) AS rows, median(x) AS centre, median(x) AS lower, median(x) AS upper, 1.4826e0 * mad(x) AS spread
    FROM baseline_values{{ by_keys }}
{% endcall %}
{% else %}
{{ engine.sample('baseline_values') if engine.sample is defined and not g -}}
{% call engine.stored('medians', 'The median.') %}
{{ engine.quantiles('baseline_values', key_names, {'centre': 0.5}, sample='sampled_values') }}
{% endcall %}
{% macro deviations(table) %}(SELECT {{ keys_of('medians') }}abs(x - centre) AS x FROM {{ joined(table, 'medians') }}){% endmacro %}
{% call engine.stored('mads', 'The median distance from it.') %}
{{ engine.quantiles(deviations('baseline_values'), key_names, {'mad': 0.5}, sample=deviations('sampled_values')) }}
{% endcall %}
{% call engine.indexed('quantiles', 'In a normal distribution, a sigma is 1.4826 of these.') %}
    SELECT medians.*, centre AS lower, centre AS upper, 1.4826e0 * mad AS spread FROM {{ joined('medians', 'mads') }}
{% endcall %}
{% endif %}
{% include 'steps/quantile_fits.sql' %}
{% endblock %}
