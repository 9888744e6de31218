{% extends 'steps/neighbour_scores.sql' %}

{% block measures %}
{% call engine.step('judged_queries', 'Those that have k others.') %}
    SELECT * FROM queries WHERE others >= {{ call.k }}
{% endcall %}
{% call engine.indexed('neighbour_distances', 'Each is joined to every other row, for the distance to its nearest.') %}
{{ engine.nearest('judged_queries', 'baseline', is_other, metrics.between, call.k, call.aggregate, scans=not g) }}
{% endcall %}
{% call engine.step('measures', 'That is its score.') %}
    SELECT row_id, CAST(NULL AS BIGINT) AS detail, distance AS score FROM neighbour_distances
{% endcall %}
{% endblock %}
