{# The one-column methods. A method fills `fits` with steps over baseline_values(keys.., x) that end in

   fits(keys.., rows, origin, centre, lower, upper, spread, cut, highest, noted)

   A value scores how many spreads it lies outside `lower` to `upper`, and is flagged above `cut`. Those
   and `centre` are measured from `origin`. `highest` is the most that one of the group's own rows could
   score, and `noted` adds the method's note to a reason. With several columns, `blame` is one of the keys. #}
{% extends 'frame/frame.sql' %}
{% set one_column = true %}
{% import 'frame/pieces.sql' as pieces with context %}
{% set key_names = several('g#', g) + (['blame'] if m > 1 else []) %}
{% set keys = key_names | leading %}
{% set by_keys = 'GROUP BY ' ~ key_names | join(', ') if keys else '' %}
{% set low_side, high_side = direction != 'high', direction != 'low' %}
{# Ruling out the normal values first saves more than it takes to plan, unless there are few. A picture draws the bounds. #}
{% set screens = question or not (all_rows or reads_once) %}
{% set minus_infinity = '-' ~ engine.infinity %}

{# Each of many rows, with the row for its keys. A lone row goes first, for engines that keep the order. #}
{% macro joined(many, fitted, kind='') -%}
{% if keys %}{{ many }} {{ kind ~ ' ' if kind }}JOIN {{ fitted }} ON {{ engine.same_group(many, fitted, g) }}{{ ' AND ' ~ many ~ '.blame = ' ~ fitted ~ '.blame' if m > 1 }}
{%- else %}{{ many ~ ' LEFT JOIN ' ~ fitted ~ ' ON true' if kind else fitted ~ ' CROSS JOIN ' ~ many }}{% endif %}
{%- endmacro %}
{% macro keys_of(table) %}{% for key in key_names %}{{ table }}.{{ key }}, {% endfor %}{% endmacro %}
{% macro is_noise(spread, centre) %}{{ spread }} <= {{ noise.NO_SPREAD | literal }} * abs({{ centre }}){% endmacro %}
{% macro at_least(bound) %}{{ bound if min_value is none else engine.greatest([bound, min_value | literal]) }}{% endmacro %}
{% macro at_most(bound) %}{{ bound if max_value is none else engine.least([bound, max_value | literal]) }}{% endmacro %}
{% set obstacle -%}
CASE
            WHEN {{ engine.is_missing('x') }} THEN {{ all_missing | literal }}
            {% if reference %}
            WHEN coalesce(rows, 0) = 0 THEN {{ no_reference | literal }}
            {% endif %}
            ELSE {{ too_few | sentence(rows=pieces.rows_shown('rows'), highest=engine.two_places('highest')) }}
        END
{%- endset %}

{% block scores %}
baseline_values AS {{ engine.not_materialized }}(
{# A branch for each column is quickest, where the engine can afford to name `points` so often. #}
{% if m > engine.most_rereads %}
    SELECT {{ groups }}blame, x FROM (
{{ engine.unpivoted('points', m) }}{{ engine.once }}
    ) AS point_cells
    WHERE {{ engine.is_finite('x') }}{{ ' AND NOT is_source' if reference }}
{% else %}
{% for name in columns %}
    SELECT {{ groups }}{{ loop.index ~ ' AS blame, ' if m > 1 }}x{{ loop.index }} AS x FROM points
    WHERE {{ engine.is_finite('x' ~ loop.index) }}{{ ' AND NOT is_source' if reference }}{{ '\n    UNION ALL' if not loop.last }}
{% endfor %}
{% endif %}
),
{% block fits %}{% endblock %}
{% set can_judge = 'rows > 1' ~ ('' if reference else ' AND highest > cut') %}
{% set reach = 'CASE WHEN spread > 0 THEN cut * spread * 0.999999e0 ELSE ' ~ ('abs(origin + centre) / 1e15' if reference else engine.infinity) ~ ' END' %}
{% set inner_low, inner_high = inner_bounds | default(['origin + (lower - ' ~ reach ~ ')', 'origin + (upper + ' ~ reach ~ ')']) %}
{% call engine.stored('baselines') %}
    SELECT *, {{ can_judge }} AS can_judge{% if screens %},
        {# A value strictly between the safe bounds needs no score. #}
        CASE WHEN {{ can_judge }} THEN {{ at_least(inner_low if low_side else minus_infinity) }} ELSE 0 END AS safe_low,
        CASE WHEN {{ can_judge }} THEN {{ at_most(inner_high if high_side else engine.infinity) }} ELSE 0 END AS safe_high{% endif %}

    FROM fits
{% endcall %},
{% if screens %}
{% if m > 1 %}
{% call engine.stored('safe_ranges') %}
    SELECT {{ groups }}{{ each('coalesce(max' ~ engine.among('safe_low', 'blame = #') ~ ', 0) AS safe_low#, coalesce(max' ~ engine.among('safe_high', 'blame = #') ~ ', 0) AS safe_high#', m, ',\n        ') }}
    FROM baselines
    {{ by_group }}
{% endcall %},
{% endif %}
{% set ranges, number = ('safe_ranges', '#') if m > 1 else ('baselines', '') %}
{% set unsafe = engine.is_not_between('x#', 'safe_low' ~ number, 'safe_high' ~ number) %}
{% call engine.stored('suspects') %}
    SELECT {{ 'row_number() OVER () AS row_id, ' if m > 1 and not numbered }}points.*
    FROM {{ 'points LEFT JOIN ' ~ ranges ~ ' ON ' ~ engine.same_group('points', ranges, g) if g else ranges ~ ' CROSS JOIN points' }}
    WHERE {{ 'is_source AND ' if reference }}({{ each(unsafe, m, ' AND ') }}
        {{- each('\n        OR ' ~ unsafe ~ ' AND NOT ' ~ engine.is_missing('x#'), m, '') if m > 1 }}
        {{- ' OR safe_low%s IS NULL' % ('1' if m > 1 else '') if g }})
{% endcall %},
{% elif reference %}
suspects AS (SELECT * FROM points WHERE is_source),
{% endif %}
{% set suspects = 'suspects' if reference or screens else 'points' %}
cells AS (
{{ engine.unpivoted(suspects, m) if m > 1 else '    SELECT *, x1 AS x, 1 AS blame FROM ' ~ suspects }}
),
{% set excess = engine.greatest(['x - origin - upper'] * high_side + ['lower - (x - origin)'] * low_side + [0]) %}
cell_scores AS (
    SELECT cells.*, rows, origin, centre, lower, upper, spread, cut, highest, noted, can_judge, {{ details | default([]) | leading }}
        CASE
            WHEN {{ engine.is_missing('x') }} THEN NULL
            WHEN {{ engine.is_infinite('x') }}{{ ' OR x < ' ~ min_value | literal if min_value is not none }}{{ ' OR x > ' ~ max_value | literal if max_value is not none }}
                THEN {{ engine.infinity }}
            WHEN can_judge AND spread > 0 THEN {{ excess }} / spread
            {% if reference or inner_bounds is defined %}
            WHEN can_judge AND {{ is_flagged | default(excess ~ ' > ' ~ noise.SAME_VALUE | literal ~ ' * abs(origin + centre)') }} THEN {{ engine.infinity }}
            {% endif %}
            WHEN can_judge THEN 0e0
        END AS score
    FROM {{ joined('cells', 'baselines', 'LEFT' if keys) }}
),
{% set verdict = engine.is_infinite('score') ~ ' OR (score IS NOT NULL AND ' ~ is_flagged | default('score > cut') ~ ')' %}
{% set step = engine.step if all_rows else engine.stored %}
{% call step('measured') %}
    SELECT *, {{ verdict }} AS is_flagged
    {% if m > 1 %}
    FROM (
        SELECT *, row_number() OVER (
            PARTITION BY row_id
            ORDER BY ({{ verdict }}) DESC NULLS LAST, score DESC NULLS LAST, {{ engine.is_missing('x') }} ASC, rows DESC NULLS LAST, blame ASC
        ) AS place
        FROM cell_scores
    ) AS worst_first
    WHERE place = 1
    {% else %}
    FROM cell_scores
    {% endif %}
{% endcall %},
scores AS (
    SELECT {{ groups }}{{ 'row_id' if numbered else pieces.distinct_point() }},
        score, is_flagged, x, blame, noted, cut, {{ details | default([]) | leading }}origin + centre AS expected,
        {{ at_least('CASE WHEN can_judge THEN origin + (lower - cut * spread) ELSE ' ~ minus_infinity ~ ' END' if low_side else minus_infinity) }} AS low,
        {{ at_most('CASE WHEN can_judge THEN origin + (upper + cut * spread) ELSE ' ~ engine.infinity ~ ' END' if high_side else engine.infinity) }} AS high,
        {{ 'CASE WHEN score IS NULL THEN ' ~ obstacle ~ ' END' if all_rows else "nullif('', '')" }} AS obstacle
    FROM {{ engine.few_rows('measured', 'is_flagged') if screens else 'measured' if all_rows else 'measured WHERE is_flagged' }}
),
{% endblock %}

{% block flagged %}
            is_flagged
{% endblock %}

{% block explained %}
{% set worth_wording = 'verdicts' if numbered else 'verdicts WHERE point IS NOT NULL' %}
{% include 'dialects/' ~ dialect ~ '/reasons.sql' if namespace else 'columns/explained.sql' %}

{% endblock %}

{% block tally %}
{% set counted = 'verdicts' if all_rows else 'measured' %}
    SELECT
        {% if not numbered %}
        {{ engine.fingerprint('is_flagged') }} AS fingerprint,
        {% endif %}
        {% if all_rows %}
        count(score) AS judged,
        {% else %}
        nullif((SELECT count(*) FROM points{{ ' WHERE is_source' if reference }}) - count(*) + count(score), 0) AS judged,
        {{ engine.at_highest('CASE WHEN score IS NULL THEN ' ~ obstacle ~ ' END', 'CASE WHEN ' ~ engine.is_missing('x') ~ ' THEN -1 ELSE coalesce(rows, 0) END', 'measured', 'score IS NULL') }} AS obstacle,
        {% endif %}
        count(*) - count(score) AS unjudged
    FROM {{ counted }}
{% endblock %}
