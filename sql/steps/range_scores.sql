{# The one-column methods as SQL. core/range_scores.py is the same in Python, and core/ranges.py describes the fields of

   fits(keys.., rows, origin, centre, lower, upper, spread, cut, highest, noted)

   which a method's block gives from baseline_values(keys.., x). With several columns, `blame` is one of the keys.
   Where it `is_windowed`, it gives them for each row of `cells` instead. #}
{% import 'steps/pieces.sql' as pieces with context %}
{% set streams, allows_null = true, true %}
{% set is_windowed = call.sql_aggregates == 'moments' and not namespace %}
{% set screens = namespace and not call.all_rows %}
{% set key_names = several('g#', g) + (['blame'] if m > 1 else []) %}
{% set keys = key_names | leading %}
{% set by_keys = ' GROUP BY ' ~ key_names | join(', ') if keys else '' %}
{% set low_side, high_side = call.direction != 'high', call.direction != 'low' %}
{% set minus_infinity = '-' ~ engine.infinity %}
{% set can_judge = 'rows > 1' ~ ('' if reference else ' AND highest > cut') %}
{# Each of many rows, with the row for its keys. A lone row goes first, for engines that keep the order. #}
{% macro joined(many, fitted, kind='') -%}
{% if keys %}{{ many }} {{ kind ~ ' ' if kind }}JOIN {{ fitted }} ON {{ engine.same_keys(many, fitted, key_names) }}
{%- else %}{{ many ~ ' LEFT JOIN ' ~ fitted ~ ' ON true' if kind else fitted ~ ' CROSS JOIN ' ~ many }}{% endif %}
{%- endmacro %}
{% macro keys_of(table) %}{% for key in key_names %}{{ table }}.{{ key }}, {% endfor %}{% endmacro %}
{% macro is_noise(spread, centre) %}{{ spread }} <= {{ rounding.NO_SPREAD | literal }} * abs({{ centre }}){% endmacro %}
{% macro at_least(bound) %}{{ bound if call.min_value is none else engine.greatest([bound, call.min_value | literal]) }}{% endmacro %}
{% macro at_most(bound) %}{{ bound if call.max_value is none else engine.least([bound, call.max_value | literal]) }}{% endmacro %}
{% macro cells_of(table) %}
{% call engine.step('cells', 'A row for each value, with the number of its column.') %}
{{ engine.unpivoted(table, m) if m > 1 else '    SELECT *, x1 AS x, 1 AS blame FROM ' ~ table }}
{% endcall %}
{% endmacro %}
{% include 'steps/points.sql' %}
{% if is_windowed %}
{{ cells_of('points') -}}
{% else %}
{% call engine.reread('baseline_values', 'The values to judge by.') %}
{% if m > 1 and not engine.scans_columns %}
    SELECT row_id, {{ keys }}x FROM (
{{ engine.unpivoted('points', m) }}{{ engine.once }}
    ) AS point_cells
    WHERE {{ engine.is_finite('x') }}{{ ' AND NOT is_source' if reference }}
{% else %}
{% for name in call.columns %}
    {{ 'UNION ALL ' if not loop.first }}SELECT row_id, {{ groups }}{{ loop.index ~ ' AS blame, ' if m > 1 }}x{{ loop.index }} AS x FROM points WHERE {{ engine.is_finite('x' ~ loop.index) }}{{ ' AND NOT is_source' if reference }}
{% endfor %}
{% endif %}
{% endcall %}
{% endif %}
{% block fits %}{% endblock %}
{% if screens %}
{% include 'steps/suspects.sql' %}
{% endif %}
{% if not is_windowed %}
{{ cells_of('suspects' if screens else 'points') -}}
{% endif %}
{% set excess = engine.greatest(['x - origin - upper'] * high_side + ['lower - (x - origin)'] * low_side + [0]) %}
{% set impossible = [engine.is_infinite('x')] + (['x < ' ~ call.min_value | literal] if call.min_value is not none else []) + (['x > ' ~ call.max_value | literal] if call.max_value is not none else []) %}
{% set scoring = engine.step if call.all_rows or m > 1 else engine.stored %}
{% call scoring('scores' if m == 1 else 'cell_scores', 'How many spreads each value lies out. NULL if it cannot be judged.') %}
    SELECT row_id, x, {{ 'blame' if is_windowed else 'cells.blame' }}, rows, origin, centre, lower, upper, spread, cut, highest, noted, {{ can_judge }} AS can_judge,
        CASE WHEN {{ engine.is_missing('x') }} THEN NULL WHEN {{ impossible | join(' OR ') }} THEN {{ engine.infinity }}
            WHEN ({{ can_judge }}) IS NOT TRUE THEN NULL
            WHEN spread > 0 THEN {{ excess }} / spread{% if reference %}

            WHEN {{ excess }} > {{ rounding.SAME_VALUE | literal }} * abs(origin + centre) THEN {{ engine.infinity }}{% endif %} ELSE 0 END AS score
    FROM {{ 'fits' if is_windowed else joined('cells', 'fits', 'LEFT' if keys) }}{{ ' WHERE is_source' if reference and not screens }}
{% endcall %}
{% set verdict = 'score > cut OR ' ~ engine.is_infinite('score') %}
{% if m > 1 %}
{% set step = engine.step if call.all_rows else engine.stored %}
{% call step('scores', "Each row's worst value.") %}
    SELECT * FROM (
        SELECT *, row_number() OVER (
            PARTITION BY row_id
            ORDER BY ({{ verdict }}) DESC NULLS LAST, score DESC NULLS LAST, {{ engine.is_missing('x') }} ASC, rows DESC NULLS LAST, blame ASC
        ) AS badness
        FROM cell_scores
    ) AS worst_first
    WHERE badness = 1
{% endcall %}
{% endif %}
{% set skip_reason -%}
CASE WHEN {{ engine.is_missing('x') }} THEN {{ call.skip_reasons.all_missing | literal }}
{%- if reference %} WHEN coalesce(rows, 0) = 0 THEN {{ call.skip_reasons.no_reference | literal }}{% endif %} ELSE
            {{ call.skip_reasons.too_few | sentence(rows=pieces.rows_shown('rows'), highest=engine.two_places('highest')) }} END
{%- endset %}
{% set cleared = '(SELECT count(*) FROM points' ~ (' WHERE is_source' if reference else '') ~ ') - count(*) + ' if screens else '' %}
{{ pieces.tally(skip_reason, 'CASE WHEN ' ~ engine.is_missing('x') ~ ' THEN -1 ELSE coalesce(rows, 0) END', cleared) -}}
{% call engine.step('verdicts', "The rows with their normal ranges." if call.all_rows else 'The outliers, with their normal ranges.') %}
    SELECT *, {{ verdict }} AS is_outlier,
        {{ at_least('CASE WHEN can_judge THEN origin + (lower - cut * spread) ELSE ' ~ minus_infinity ~ ' END' if low_side else minus_infinity) }} AS low,
        {{ at_most('CASE WHEN can_judge THEN origin + (upper + cut * spread) ELSE ' ~ engine.infinity ~ ' END' if high_side else engine.infinity) }} AS high
    FROM {{ 'scores' if call.all_rows else engine.few_rows('scores', verdict) if screens else 'scores WHERE ' ~ verdict }}
{% endcall %}
{% set reason -%}
{% if namespace %}
{{ engine.range_reason(request, call.columns) }}
{%- else %}
{% set fields = dict(name=pieces.blamed_name, value=engine.printed('x', 10), low=engine.printed('low', 6), high=engine.printed('high', 6)) %}
CASE WHEN {{ engine.is_infinite('x') }} THEN {{ wording.INFINITE | sentence(name=pieces.blamed_name, value=engine.infinity_shown('x')) }}
            WHEN x >= high THEN {{ wording.OVER | sentence(**fields) }}
            ELSE {{ wording.UNDER | sentence(**fields) }} END
{%- if call.note %} || CASE WHEN noted AND {{ engine.is_finite('x') }} THEN {{ ('; ' ~ call.note) | literal }} ELSE '' END{% endif %}
{%- endif %}
{%- endset %}
{{ pieces.findings('verdicts', 'origin + centre', 'low', 'high', reason, skip_reason, ['cut'] if call.result_columns[8:] else []) -}}
{% include ['dialects/' ~ dialect ~ '/answer.sql', 'steps/answer.sql'] %}
