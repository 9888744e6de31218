{% extends 'steps/range_scores.sql' %}
{# Among four rows or fewer, an extreme value drags a quartile with it. #}
{% set sigmas_a_spread, highest = 1.349, ['0', '0.5e0', '1', '3'] %}

{% block fits %}
{{ engine.sample('baseline_values') if engine.sample is defined and not g -}}
{% call engine.stored('quartiles', 'The quartiles, interpolated.') %}
{{ engine.quantiles('baseline_values', key_names, {'lower': 0.25, 'centre': 0.5, 'upper': 0.75}, sample='sampled_values') }}
{% endcall %}
{% call engine.step('quantiles', 'The interquartile range.') %}
    SELECT *, upper - lower AS spread FROM quartiles
{% endcall %}
{% include 'steps/quantile_fits.sql' %}
{% endblock %}
