{% extends 'neighbours/frame.sql' %}

{% block measures %}
nearest AS (
    SELECT queries.row_id, min({{ metrics.between }}, {{ k }}) AS distances
    FROM queries JOIN baseline ON baseline.layer = queries.layer AND baseline.row_id <> queries.row_id
    WHERE others >= {{ k }}
    GROUP BY queries.row_id
),
measures AS (
    SELECT row_id, NULL AS detail,
        {{ 'list_sum(distances) / ' ~ k if aggregate == 'mean' else 'distances[' ~ k ~ ']' }} AS score
    FROM nearest
),
{% endblock %}
