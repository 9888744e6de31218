{# Expressions and steps that several templates share. #}
{% set blamed_name = call.columns[0] | literal if m == 1 and call.sql_aggregates is defined else engine.pick('blame', call.columns | map('literal') | list) %}

{% macro rows_shown(count) %}{{ engine.concat([count, 'CASE ' ~ count ~ " WHEN 1 THEN ' row' ELSE ' rows' END"]) }}{% endmacro %}

{# How many rows were judged, and the error if none was. `scores` has a row for each of the source's, but for `cleared`. #}
{% macro tally(skip_reason, size, cleared='') %}
{% if not call.all_rows %}
{% call engine.indexed('tally', 'It is an error if no row could be judged.') %}
    SELECT {{ cleared }}count(score) AS judged, count(*) - count(score) AS unjudged, CASE WHEN {{ cleared }}count(score) = 0 THEN
        {{ engine.at_highest(wording.NOTHING_JUDGED | sentence(reason=skip_reason), size, 'scores', 'score IS NULL') }}
    END AS problem FROM scores
{% endcall %}
{% endif %}
{% endmacro %}

{# The result's own columns, from `table`, which has (row_id, is_outlier, score, blame). `extras` are the method's. #}
{% macro findings(table, expected, low, high, reason, skip_reason, extras=[]) %}
{% set within = 'PARTITION BY ' ~ each('g#', g) ~ ' ' if call.per_group and g else '' %}
{% set is_placed = call.all_rows and engine.placed is defined %}
{% set rank = 'place' if is_placed else 'rank() OVER (' ~ within ~ 'ORDER BY score DESC NULLS LAST)' %}
{% macro if_judged(value) %}{{ 'CASE WHEN score IS NOT NULL THEN ' ~ value ~ ' END' if call.all_rows else value }}{% endmacro %}
{{ engine.placed(table, 'score') if is_placed -}}
{% call engine.indexed('findings', 'What the result says of each row.') %}
    SELECT row_id AS _outlier_key, is_outlier, score AS outlier_score, {{ if_judged(rank) }} AS outlier_rank,
        {{ 'CASE WHEN is_outlier THEN ' ~ blamed_name ~ ' END' if call.all_rows else blamed_name }} AS outlier_column, {{ if_judged(expected) }} AS outlier_expected,{{ '\n       ' if low | length > 9 or call.all_rows }} {{ if_judged(low) }} AS outlier_low, {{ if_judged(high) }} AS outlier_high,
        {% if call.all_rows %}
        CASE WHEN is_outlier THEN {{ reason }}
            WHEN score IS NULL THEN {{ wording.NOT_JUDGED | literal }} || {{ skip_reason }} END
        {%- else %}
        {{ reason }}
        {%- endif %} AS outlier_reason{% for value in extras %},
        {{ if_judged(value) }} AS {{ call.result_columns[loop.index0 - extras | length].name }}{% endfor %}

    FROM {{ 'placed' if is_placed else table }}
{% endcall %}
{% endmacro %}
