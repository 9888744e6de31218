{# Expressions that several steps share. #}
{% set row_type = engine.row_type(columns + group_by) if engine.row_type is defined else none %}
{% macro blamed_type() %}{{ engine.pick('blame', (columns + group_by) | each_of(engine.type_of)) }}{% endmacro %}
{% set blamed_name = columns[0] | literal if one_column and m == 1 else engine.pick('blame', columns | map('literal') | list) %}
{% set nothing_judged = "'No row could be judged: ' || obstacle || '.'" %}

{# The source, with a key for each row. #}
{% set keyed_source -%}
{% if layout and layout.row_key %}
source AS {{ engine.not_materialized }}(SELECT {{ layout.row_key }} AS _outlier_key, * FROM {{ tables.source | relation }}),
{%- else %}
{% call engine.stored('source') %}
    SELECT row_number() OVER () AS _outlier_key, * FROM {{ tables.source | relation }}
{% endcall %},
{%- endif %}
{%- endset %}

{# A row's point, but NULL for a repeat, so that a join by value finds each source row once. #}
{% macro distinct_point() -%}
CASE WHEN row_number() OVER (PARTITION BY {{ groups }}{{ each('x#', m) }} ORDER BY x1) = 1 THEN {{ engine.array(several('x#', m)) }} END AS point
{%- endmacro %}

{# A stored value, to ten digits or as many more as tell it from what was expected. #}
{% macro value_shown(value) -%}
{{ engine.shown(value, engine.least(['abs(' ~ value ~ ') / 1e6', 'coalesce(abs(value - expected), 1e9)']), 'type') }}
{%- endmacro %}

{% macro rows_shown(count) %}{{ engine.concat([count, 'CASE ' ~ count ~ " WHEN 1 THEN ' row' ELSE ' rows' END"]) }}{% endmacro %}
