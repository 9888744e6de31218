{# The frame of the methods that score points. A kernel, or the block `scores`, gives

   scores(g1.., tally, baseline_rows, score, detail, blame, expected, low, high, reason, row_id, point)

   tally          how many source rows this stands for: 0 for the reference's own scores, and many for
                  the one row that a kernel sends in place of all that it cleared or could not judge
   baseline_rows  how many rows it was judged against
   score          NULL where the row cannot be judged, and then `reason` says why
   detail         a number for the method's own use
   blame          the number of the column that is farthest from what was `expected`

   The frame flags and ranks them, and joins back to the source: by `row_id`, or by `point` where the engine
   reads the source twice, since equal points have equal scores. DuckDB takes about 50 microseconds to bind
   an expression, which is why a kernel's findings arrive already explained. #}
{% import 'frame/pieces.sql' as pieces with context %}
{% set numbered = all_rows or whole_table or reads_once or not (uses_kernel or one_column) or not engine.reads_twice %}
{% set ranked_in = 'PARTITION BY ' ~ each('g#', g) ~ ' ' if per_group and g else '' %}
{% set is_placed = all_rows and not ranked_in and engine.placed is defined %}
{# A kernel that sees every row at once ranks them sooner than a window does, and gives them in the source's order. #}
{% set kernel_ranks = all_rows and keeps_order and uses_kernel and not (g or reference or whole_table) and engine.python_steps == 'duckdb' %}
{% set rank = 'place' if is_placed or kernel_ranks else 'rank() OVER (' ~ ranked_in ~ 'ORDER BY score DESC NULLS LAST)' %}
{% set extras = extras | default({}) %}
{% set result_columns = ['is_outlier', 'outlier_score', 'outlier_rank', 'outlier_column', 'outlier_expected',
    'outlier_low', 'outlier_high', 'outlier_reason'] + extras | list %}
{% set findings_columns %}{% for name in result_columns %}found.{{ name }}{{ ', ' if not loop.last }}{% endfor %}{% endset %}
WITH
{{ engine.first_steps -}}
{% block inputs scoped %}
{% include 'frame/points.sql' %}
{% endblock %}
{% block scores scoped %}
{% include 'dialects/' ~ engine.python_steps ~ '/kernel.sql' %}

{% endblock %}
{% if n and reference %}
cutoffs AS (
    SELECT {{ each('g# AS home#, ', g, '') }}score AS cutoff
    FROM (
        SELECT *, row_number() OVER ({{ ranked_in }}ORDER BY score DESC) AS place
        FROM scores
        WHERE tally = 0 AND {{ engine.is_finite('score') }}
    ) AS reference_scores
    WHERE place = {{ n }}
),
{% endif %}
{% set has_source_scores = reference and not one_column %}
{% if has_source_scores %}
source_scores AS (
    {% if scale == 'none' %}
    SELECT * FROM scores WHERE tally > 0
    {% else %}
    SELECT {{ groups }}tally, baseline_rows, score, detail, blame, expected, low, high, reason, {{ 'row_id' if numbered else 'point' }}
    FROM scores
    WHERE tally > 0
    UNION ALL
    SELECT {{ groups }}1, NULL, {{ engine.infinity }}, NULL, blame, expected, NULL, NULL,
        {{ wording.NOVEL | sentence(name=pieces.blamed_name, value=pieces.value_shown('value'), expected=pieces.value_shown('expected')) }},
        {{ 'row_id' if numbered else pieces.distinct_point() }}
    FROM novel_points
    {% endif %}
),
{% endif %}
{% set scored = 'source_scores' if has_source_scores else 'scores' %}
{{ engine.placed(scored) if is_placed -}}
{% set verdicts_step = engine.step if kernel_ranks else engine.stored %}
{% call verdicts_step('verdicts') %}
    SELECT ranked.*, {{ rank }} AS rank,
        CASE WHEN score IS NOT NULL THEN {{ engine.is_infinite('score') }} OR coalesce(
        {% block flagged %}
        {# A kernel gives a reason only to a row that it may flag. #}
            {{ 'reason IS NOT NULL' if uses_kernel else 'score > 0' }}
        {% if n %}
            AND {{ 'score >= coalesce(cutoff, 0)' if reference else rank ~ ' <= ' ~ n }}
        {% elif threshold is not none %}
            AND score > {{ threshold | literal }}
        {% endif %}
        {% endblock %}
        , false) END AS is_outlier
    FROM {{ 'placed_scores' if is_placed else scored }} AS ranked
    {% if n and reference %}
    LEFT JOIN cutoffs ON {{ each(engine.same('g#', 'home#'), g if per_group else 0, ' AND ') or 'true' }}
    {% endif %}
{% endcall %},
{% if not uses_kernel %}
{% block explained scoped %}{% endblock %}
{% endif %}
{% if not all_rows or with_tally and layout %}
{% call engine.indexed('tally') %}
{% block tally scoped %}
    SELECT
        {% if not numbered %}
        {{ engine.fingerprint('is_outlier') }} AS fingerprint,
        {% endif %}
        sum(tally) FILTER (WHERE score IS NOT NULL) AS judged,
        {% if with_tally %}
        sum(tally) FILTER (WHERE score IS NULL) AS unjudged,
        {% endif %}
        {% if with_tally and whole_table %}
        max(profile) AS profile,
        {% endif %}
        {{ engine.at_highest('reason', 'coalesce(baseline_rows, -1)', 'verdicts', 'score IS NULL') }} AS obstacle
    FROM verdicts
{% endblock %}
{% endcall %},
{% endif %}
{% macro if_flagged(value) %}{{ 'CASE WHEN is_outlier THEN ' ~ value ~ ' END' if all_rows else value }}{% endmacro %}
{% macro if_judged(value) %}{{ 'CASE WHEN score IS NOT NULL THEN ' ~ value ~ ' END' if all_rows else value }}{% endmacro %}
{% call engine.indexed('findings') %}
    SELECT
        {{ 'row_id' if numbered else each('g# AS _outlier_g#, ', g, '') ~ engine.point_key(m) }} AS _outlier_key,
        is_outlier,
        score AS outlier_score,
        {{ if_judged('rank') }} AS outlier_rank,
        {{ 'name' if whole_table else if_flagged(pieces.blamed_name) }} AS outlier_column,
        {{ if_judged('expected') if one_column or whole_table else if_flagged('expected') }} AS outlier_expected,
        {% for end in ('low', 'high') %}
        {{ if_judged(end) if uses_kernel or one_column else 'CAST(NULL AS ' ~ engine.double ~ ')' }} AS outlier_{{ end }},
        {% endfor %}
        {% if all_rows %}
        CASE WHEN is_outlier THEN reason WHEN score IS NULL THEN {{ wording.NOT_JUDGED | literal }} || reason END
        {%- else %}
        reason
        {%- endif %} AS outlier_reason{% for name, value in extras.items() %},
        {{ value }} AS {{ name }}{% endfor %}

    FROM {{ 'verdicts' if uses_kernel else 'explained' }}
    {% if not all_rows %}
    WHERE is_outlier
    {% endif %}
{% endcall %},
{% block answer scoped %}
{% include ['dialects/' ~ dialect ~ '/answer.sql', 'frame/answer.sql'] %}
{% endblock %}
