{# What is particular to PostgreSQL. standard.sql describes each macro. #}

{# Casts are checked before any branch is chosen, so a column of unknown type goes through text. That is exact. #}
{% macro number(value, name) -%}
{% set text, type = 'CAST(' ~ value ~ ' AS text)', 'pg_typeof(' ~ value ~ ')' %}
coalesce(CASE
            WHEN {{ type }} IN (regtype 'date', regtype 'timestamp') THEN extract(epoch FROM CAST({{ text }} AS timestamp))
            WHEN {{ type }} IN (regtype 'time', regtype 'interval') THEN extract(epoch FROM CAST({{ text }} AS interval))
            WHEN {{ type }} = regtype 'timestamptz' THEN extract(epoch FROM CAST({{ text }} AS timestamptz))
            WHEN {{ type }} = regtype 'boolean' THEN CAST({{ text }} = 'true' AS integer)
            WHEN {{ type }} = regtype 'real' THEN CAST({{ text }} AS real)
            ELSE CAST(nullif({{ text }}, '') AS double precision)
        END, 'NaN')
{%- endmacro %}

{% macro type_of(name) %}(SELECT upper(CAST(pg_typeof({{ engine.column('source', name) }}) AS text)) FROM source LIMIT 1){% endmacro %}

{% macro rounded(value, scale) -%}
CAST(CAST(round(CAST({{ value }} AS numeric), {{ engine.places(value, scale) }}) AS double precision) AS text)
{%- endmacro %}

{% macro two_places(value) %}round(CAST({{ value }} AS numeric), 2){% endmacro %}

{% macro time_shown(value, type) -%}
{% set moment = "to_timestamp(round(" ~ value ~ " * 1000) / 1000) AT TIME ZONE 'UTC'" %}
WHEN {{ type }} = 'DATE' THEN CAST(CAST({{ moment }} AS date) AS text)
        WHEN {{ type }} LIKE 'TIMESTAMP%'
            THEN CAST({{ moment }} AS text) || CASE WHEN {{ type }} LIKE '%WITH TIME ZONE' THEN ' UTC' ELSE '' END
        ELSE CAST(make_interval(secs => round({{ value }} * 1000) / 1000) AS text)
{%- endmacro %}

{# A query can raise no error of its own, but a failed cast quotes its text. The planner does not run concat() early. #}
{% macro fail(message, type) %}CAST(CAST(CAST(concat({{ message }}) AS boolean) AS integer) AS {{ type }}){% endmacro %}

{# Unlike IS NOT DISTINCT FROM, this can be a hash join. #}
{% macro same(left, right) %}ARRAY[{{ left }}] = ARRAY[{{ right }}]{% endmacro %}
