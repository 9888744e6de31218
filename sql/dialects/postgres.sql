{# What is particular to PostgreSQL. standard.sql describes each macro. #}
{% set double = 'float8' %}
{% set infinity = "'Infinity'::float8" %}

{# Casts are checked before any branch is chosen, so a column of unknown type goes through text. That is exact. #}
{% macro number(value, name) -%}
{% set text, type = value ~ '::text', 'pg_typeof(' ~ value ~ ')' %}
coalesce(CASE
            WHEN {{ type }} IN (regtype 'date', regtype 'timestamp') THEN extract(epoch FROM {{ text }}::timestamp)
            WHEN {{ type }} IN (regtype 'time', regtype 'interval') THEN extract(epoch FROM {{ text }}::interval)
            WHEN {{ type }} = regtype 'timestamptz' THEN extract(epoch FROM {{ text }}::timestamptz)
            WHEN {{ type }} = regtype 'boolean' THEN ({{ text }} = 'true')::integer
            WHEN {{ type }} = regtype 'real' THEN {{ text }}::real
            ELSE nullif({{ text }}, '')::float8
        END, 'NaN')
{%- endmacro %}

{% macro type_of(name) %}(SELECT upper(CAST(pg_typeof({{ engine.column('source', name) }}) AS text)) FROM source LIMIT 1){% endmacro %}

{% macro rounded(value, scale) -%}
round({{ value }}::numeric, {{ engine.places(value, scale) }})::float8::text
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
{% macro fail(message, type) %}concat({{ message }})::boolean::integer::{{ type }}{% endmacro %}

{# Unlike IS NOT DISTINCT FROM, this can be a hash join. #}
{% macro same(left, right) %}ARRAY[{{ left }}] = ARRAY[{{ right }}]{% endmacro %}

{# The planner often guesses that a step has one row, and then joins it by nested loops. It guesses 1,000 for this. #}
{% macro stored(name) %}
{{ name }} AS MATERIALIZED (SELECT * FROM (
{{ caller().rstrip() }}
) AS step FULL JOIN no_rows ON false)
{%- endmacro %}
{% set first_steps %}
-- Adding no_rows to a step changes only the planner's guess at its size. Run SET jit = off first, to save seconds.
no_rows AS NOT MATERIALIZED (SELECT FROM generate_series(1, (SELECT 0))),
{% endset %}
