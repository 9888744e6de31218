{# A step has the name of one of the user's tables, so those get other names in an outer scope. #}
WITH
{% for role, table in tables.items() %}
{{ aliases[role].relation }} AS (SELECT * FROM {{ table.relation }}){{ ',' if not loop.last }}
{% endfor %}
SELECT * FROM (
{{ query }}
) AS answer
