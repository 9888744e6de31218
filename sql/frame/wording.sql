{# Pieces that both frames share. #}
{% set all_missing = "'every chosen column is missing'" if m > 1 else (columns[0] ~ ' is missing') | literal %}
{% set no_reference = "'the reference has no rows" ~ (' of this group' if g) ~ " to compare it with'" %}

{# A value of the blamed column. The registered macro keeps the SQL short. #}
{% macro shown(value, scale='0') -%}
{{ registered ~ '._shown(' ~ value ~ ', ' ~ scale ~ ', type)' if namespace else engine.shown_inline(value, scale, 'type') }}
{%- endmacro %}

{% macro rows(count) -%}
{{ count }} || if({{ count }} = 1, ' row', ' rows')
{%- endmacro %}

{# The source's columns, less those that the result replaces. #}
{% macro own_columns(extras) -%}
COLUMNS(lambda name: lower(name) NOT IN {{ (['is_outlier', 'outlier_score', 'outlier_rank', 'outlier_column',
    'outlier_expected', 'outlier_low', 'outlier_high', 'outlier_reason'] + extras | list) | literal }})
{%- endmacro %}

{% set baseline = "'" ~ ("the reference" if reference else "the source") ~ " has only ' || " ~ rows('baseline_rows')
    ~ " || '" ~ (" in its group" if g else "") ~ " to judge by'" %}
