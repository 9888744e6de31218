{% extends 'columns/frame.sql' %}
{% set sigmas_a_spread = 1.349 %}

{% block fits %}
{% call engine.stored('quartiles') %}
{{ engine.quantiles('baseline_values', key_names, {'lower': ('x', 0.25), 'centre': ('x', 0.5), 'upper': ('x', 0.75)}) }}
{% endcall %},
quantiles AS (
    SELECT *, upper - lower AS spread,
        {# Among four rows or fewer, an extreme value drags a quartile with it. #}
        CASE rows WHEN 1 THEN 0 WHEN 2 THEN 0.5e0 WHEN 3 THEN 1 WHEN 4 THEN 3 ELSE {{ engine.infinity }} END AS highest
    FROM quartiles
),
{% include 'columns/quantile_fits.sql' %}

{% endblock %}
