{# The frame of the methods that score points. A kernel, or the block `scores`, gives

   scores(g1.., tally, baseline_rows, score, detail, blame, expected, low, high, reason, row_id, point)

   tally          how many source rows this stands for: 0 for the reference's own scores, and many for
                  the one row that a kernel sends in place of all that it cleared or could not judge
   baseline_rows  how many rows it was judged against
   score          NULL where the row cannot be judged, and then `reason` says why
   detail         a number for the method's own use
   blame          the number of the column that is farthest from what was `expected`

   The frame flags and ranks them, and joins back to the source: by `point` for a kernel's few outliers,
   since equal points have equal scores, and otherwise by `row_id`. Binding takes about 50 microseconds
   an expression, which is why a kernel's findings arrive already explained. #}
{% import 'frame/pieces.sql' as pieces with context %}
{% set numbered = all_rows or whole_table or not (uses_kernel or one_column) %}
{% set ranked_in = 'PARTITION BY ' ~ each('g#', g) ~ ' ' if per_group and g else '' %}
{% set extras = extras | default({}) %}
WITH
{% block inputs scoped %}
{% include 'frame/points.sql' %}
{% endblock %}
{% block scores scoped %}
{% include 'frame/kernel.sql' %}

{% endblock %}
{% if n and reference %}
cutoffs AS (
    SELECT {{ each('g# AS home#, ', g, '') }}score AS cutoff
    FROM scores
    WHERE tally = 0 AND isfinite(score)
    QUALIFY row_number() OVER ({{ ranked_in }}ORDER BY score DESC) = {{ n }}
),
{% endif %}
{% if reference %}
source_scores AS (
    SELECT * FROM scores WHERE tally > 0
    {% if scale != 'none' %}
    UNION ALL BY NAME
    SELECT {{ groups }}1 AS tally, {{ engine.infinity }} AS score, blame, expected,
        {{ 'row_id' if numbered else 'if(row_number() OVER (PARTITION BY ' ~ groups ~ 'point) = 1, point, NULL) AS point' }},
        {{ wording.NOVEL | sentence(name=pieces.blamed_name, value=pieces.value_shown('point[blame]'),
            expected=pieces.value_shown('expected')) }} AS reason
    FROM (SELECT *, {{ pieces.blamed_type }} AS type FROM novel_points)
    {% endif %}
),
{% endif %}
verdicts AS MATERIALIZED (
    SELECT ranked.*, rank() OVER ({{ ranked_in }}ORDER BY score DESC NULLS LAST) AS rank,
        CASE WHEN score IS NOT NULL THEN isinf(score) OR coalesce(
        {% block flagged %}
        {# A kernel gives a reason only to a row that it may flag. #}
            {{ 'reason IS NOT NULL' if uses_kernel else 'score > 0' }}
        {% if n %}
            AND {{ 'score >= coalesce(cutoff, 0)' if reference else 'rank <= ' ~ n }}
        {% elif threshold is not none %}
            AND score > {{ threshold | literal }}
        {% endif %}
        {% endblock %}
        , false) END AS is_outlier
    FROM {{ 'source_scores' if reference else 'scores' }} AS ranked
    {% if n and reference %}
    LEFT JOIN cutoffs ON {{ each('g# IS NOT DISTINCT FROM home#', g if per_group else 0, ' AND ') or 'true' }}
    {% endif %}
),
{% if not uses_kernel %}
{% block explained scoped %}{% endblock %}
{% endif %}
tally AS (
    SELECT
        {% if not numbered %}
        sum(hash(score)) FILTER (is_outlier) AS fingerprint,
        {% endif %}
        sum(tally) FILTER (score IS NOT NULL) AS judged,
        {% if with_tally %}
        sum(tally) FILTER (score IS NULL) AS unjudged,
        {% endif %}
        arg_max(reason, coalesce(baseline_rows, -1)) FILTER (score IS NULL) AS obstacle
    FROM verdicts
),
{% macro if_flagged(value) %}{{ 'if(is_outlier, ' ~ value ~ ', NULL)' if all_rows else value }}{% endmacro %}
findings AS (
    SELECT
        {{ 'row_id' if numbered else each('g# AS _outlier_g#, ', g, '') ~ 'row(' ~ each('point[#]', m) ~ ')' }} AS _outlier_key,
        is_outlier,
        score AS outlier_score,
        {{ 'if(score IS NULL, NULL, rank)' if all_rows else 'rank' }} AS outlier_rank,
        {{ 'name' if whole_table else if_flagged(pieces.blamed_name) }} AS outlier_column,
        {{ 'if(score IS NULL, NULL, expected)' if (one_column or whole_table) and all_rows else if_flagged('expected') }} AS outlier_expected,
        {% for end in ('low', 'high') %}
        {{ 'NULL::DOUBLE' if not (uses_kernel or one_column) else 'if(score IS NULL, NULL, ' ~ end ~ ')' if all_rows else end }} AS outlier_{{ end }},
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
),
{# A group is a key of its own, since DuckDB 1.4 ignores a collation inside a row. #}
{% set join_keys = (each('_outlier_g# ', 0 if numbered else g, '') ~ '_outlier_key').split() %}
result AS {{ 'NOT ' if numbered }}MATERIALIZED (
    SELECT source_columns.* EXCLUDE ({{ join_keys | join(', ') }}), findings.* EXCLUDE ({{ join_keys | join(', ') }})
    FROM findings
    JOIN (
        SELECT {{ pieces.own_columns(extras) }}
        {% if not numbered %}
        FROM (SELECT *, {% for name in group_by %}{{ name | identifier }} AS _outlier_g{{ loop.index }}, {% endfor %}row(
            {% for name in columns %}
            {{ engine.number(name | identifier, name, namespace) }}{{ ',' if not loop.last }}
            {% endfor %}
        ) AS _outlier_key
        {% endif %}
        FROM {{ 'source' if numbered else 'source_again)' }}
    ) AS source_columns ON {% for key in join_keys %}source_columns.{{ key }} IS NOT DISTINCT FROM findings.{{ key }}{{ ' AND ' if not loop.last }}{% endfor %}

)
{% set source_changed = none if numbered else 'fingerprint IS DISTINCT FROM (SELECT sum(hash(outlier_score)) FROM result)' %}
{% include 'frame/answer.sql' %}
