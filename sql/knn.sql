{% extends 'neighbours/frame.sql' %}

{% block measures %}
judged_queries AS (SELECT * FROM queries WHERE others >= {{ k }}),
{% call engine.indexed('neighbour_distances') %}
{{ engine.nearest('judged_queries', 'baseline', is_other, metrics.between, k, aggregate, scans=not g) }}
{% endcall %},
measures AS (SELECT row_id, CAST(NULL AS BIGINT) AS detail, distance AS score FROM neighbour_distances),
{% endblock %}
