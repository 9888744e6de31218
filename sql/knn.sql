{% extends 'neighbours/frame.sql' %}
{% set rows_that_explain = k %}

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

{% block evidence %}
{{ engine.rounded('score', 'score') }} || {{ unit }} || ' from its {{ 'nearest neighbour' if k == 1
    else k ~ ' nearest neighbours on average' if aggregate == 'mean' else (k | ordinal) ~ ' nearest neighbour' }}'
{%- endblock %}

{% block too_few %}
'k is {{ k }}, so it needs {{ k if reference else k + 1 }} rows, but ' || {{ wording.baseline }} || '. Lower k'
{% endblock %}
