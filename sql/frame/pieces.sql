{# Expressions that several steps share. #}

{# Types come from subqueries that are bound but never run. Their names are qualified, so that a
   misspelt one cannot silently bind to an outer query. #}
{% set row_type -%}
typeof((SELECT row({% for name in columns + group_by %}source.{{ name | identifier }}{{ ', ' if not loop.last }}{% endfor %}) FROM source))
{%- endset %}
{% set blamed_type -%}
[{% for name in columns + group_by %}typeof((SELECT source.{{ name | identifier }} FROM source)){{ ', ' if not loop.last }}{% endfor %}][blame]
{%- endset %}
{% set blamed_name = columns | literal ~ '[blame]' %}

{# A stored value, to ten digits or as many more as tell it from what was expected. #}
{% macro value_shown(value) -%}
{{ engine.shown(value, 'least(abs(' ~ value ~ ') / 1e6, abs(point[blame] - expected))', 'type') }}
{%- endmacro %}

{# The source's columns, less those that the result replaces. #}
{% macro own_columns(extras) -%}
COLUMNS(lambda name: lower(name) NOT IN {{ (['is_outlier', 'outlier_score', 'outlier_rank', 'outlier_column',
    'outlier_expected', 'outlier_low', 'outlier_high', 'outlier_reason'] + extras | list) | literal }})
{%- endmacro %}
