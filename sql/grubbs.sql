{% extends 'columns/frame.sql' %}
{% set extras = {'outlier_critical': 'cut'} %}

{% block fits %}
{% include 'columns/moments.sql' %}

-- The critical value for each size of group, as a Chebyshev series in ln(ln(rows - 1)).
critical_terms(degree, weight) AS (VALUES
{% for terms in series.weights | batch(4) %}
    {% set first = loop.index0 * 4 %}
    {% for weight in terms %}{{ '    ' if loop.first }}({{ first + loop.index0 }}, {{ weight | literal }}){{ ', ' if not loop.last }}{% endfor %}{{ ',' if not loop.last }}
{% endfor %}
),
critical_values AS (
    SELECT rows, sum(weight * cos(degree * acos((ln(ln(rows - 1)) - {{ series.middle | literal }}) / {{ series.reach | literal }}))) AS cut
    FROM (SELECT DISTINCT rows FROM first_moments WHERE rows > 2) AS sizes CROSS JOIN critical_terms
    GROUP BY rows
),
fits AS (
    SELECT moments.*, cut, CASE WHEN rows > 2 THEN {{ engine.infinity }} END AS highest
    FROM moments LEFT JOIN critical_values USING (rows)
),
{% endblock %}
