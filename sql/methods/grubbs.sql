{% extends 'steps/range_scores.sql' %}

{% block fits %}
{% set series = call.critical_series %}
{% include 'steps/moments.sql' %}
{% call engine.step('critical_terms(degree, weight)', 'The critical value, as a Chebyshev series in ln(ln(rows - 1)).') %}
    VALUES
{% for terms in series.weights | batch(5) %}
    {% set first = loop.index0 * 5 %}
        {%+ for weight in terms %}({{ first + loop.index0 }}, {{ weight | literal }}){{ ', ' if not loop.last }}{% endfor %}{{ ',' if not loop.last }}
{% endfor %}
{% endcall %}
{% call engine.indexed('critical_values', 'Its sum, for each size of group.') %}
    SELECT rows, sum(weight * cos(degree * acos((ln(ln(rows - 1)) - {{ series.middle | literal }}) / {{ series.reach | literal }}))) AS cut
    FROM (SELECT DISTINCT rows FROM {{ 'moments' if is_windowed else 'first_moments' }} WHERE rows > 2) AS sizes CROSS JOIN critical_terms
    GROUP BY rows
{% endcall %}
{% set step = engine.step if is_windowed else engine.stored %}
{% call step('fits', 'A spread that is only rounding counts as 0.') %}
    SELECT moments.*, centre AS lower, centre AS upper,
        CASE WHEN {{ is_noise('deviation', 'origin + centre') }} THEN 0 ELSE deviation END AS spread,
        cut, {{ engine.infinity }} AS highest, false AS noted
    FROM moments LEFT JOIN critical_values USING (rows)
{% endcall %}
{% endblock %}
