{# What is particular to PostgreSQL. standard.sql describes each macro. #}
{% set double = 'float8' %}
{% set infinity = "'Infinity'::float8" %}

{# A row is kept as one value, beside its key. #}
{% macro whole_row(relation, before) %}{{ before }}_outlier_row FROM {{ relation }} AS _outlier_row{% endmacro %}
{% macro column(table, name) %}({{ table }}._outlier_row).{{ name | identifier }}{% endmacro %}

{% macro number(value, name) %}coalesce({{ value }}::float8, 'NaN'){% endmacro %}

{% macro rounded(value, scale) -%}
round({{ value }}::numeric, {{ engine.places(value, scale) }})::float8::text
{%- endmacro %}
{% macro printed(value, digits) -%}
round({{ value }}::numeric, {{ digits - 1 }} - floor(log10(least(abs({{ value }}), 1e300) + 1e-300))::integer)::float8
{%- endmacro %}
{% macro two_places(value) %}round(CAST({{ value }} AS numeric), 2){% endmacro %}

{# A query can raise no error of its own, but a failed cast quotes its text. The planner does not run concat() early. #}
{% macro fail(message, type) %}concat({{ message }})::boolean::integer::{{ type }}{% endmacro %}

{# Unlike IS NOT DISTINCT FROM, this can be a hash join. #}
{% macro same(left, right) %}ARRAY[{{ left }}] = ARRAY[{{ right }}]{% endmacro %}

{# The planner often guesses that a step has one row, and then joins it by nested loops. It guesses 1,000 for this. #}
{% macro stored(name, comment, first=false) %}
{{ engine.opening if first else ',' }} {{ name }} AS MATERIALIZED (SELECT * FROM (  -- {{ comment }}
{{ caller().rstrip() }}) AS step FULL JOIN no_rows ON false
)
{%- endmacro %}
{% set opening -%}
-- Run SET jit = off first, to save seconds.
WITH no_rows AS NOT MATERIALIZED (  -- Adding these to a step changes only the planner's guess at its size.
    SELECT FROM generate_series(1, (SELECT 0))
),
{%- endset %}
