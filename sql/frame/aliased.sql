WITH
{% for step, table in tables.items() %}
{{ aliases[step] }} AS (SELECT * FROM {{ table | relation }}){{ ',' if not loop.last }}
{% endfor %}
SELECT * FROM (
{{ query }}
) AS answer
