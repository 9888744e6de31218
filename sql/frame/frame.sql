{# The frame of the methods that score points. A method fills the block `scores` with steps that end in

   scores(g1.., row_id, tally, baseline_rows, score, detail, point, expected)

   score          NULL where the row cannot be judged
   tally          how many source rows this stands for: 0 for the reference's own scores, and many for
                  the one row that a kernel sends in place of all that it cleared or could not judge
   baseline_rows  how many rows it was judged against
   detail         a number for the method's own use
   point          its values as a list, and `expected` likewise; both may be NULL on normal rows

   The frame flags, ranks, blames, and joins back to the source: by value for a kernel's few outliers,
   since equal points have equal scores, and otherwise by row_id. #}
{% import 'frame/wording.sql' as wording with context %}
{% set numbered = all_rows or not uses_kernel %}
{% set ranked_in = 'PARTITION BY ' ~ each('g#', g) ~ ' ' if per_group and g else '' %}
{% set extras = extras | default({}) %}
WITH
{% include 'frame/points.sql' %}
{% block scores scoped %}
{% include 'frame/kernel.sql' %}
{% endblock %}
{% if n and reference %}
cutoffs AS (
    SELECT {{ groups }}score AS cutoff
    FROM scores
    WHERE tally = 0 AND isfinite(score)
    QUALIFY row_number() OVER ({{ ranked_in }}ORDER BY score DESC) = {{ n }}
),
{% endif %}
ranked AS (
    SELECT *, rank() OVER ({{ ranked_in }}ORDER BY score DESC NULLS LAST) AS rank
    FROM {% if reference and scale != 'none' %}(
        SELECT * FROM scores
        UNION ALL BY NAME
        SELECT {{ groups }}{{ 'row_id, ' if numbered }}1 AS tally, {{ engine.infinity }} AS score,
            [{{ each('x#', m) }}] AS point, broken_constants
        FROM novel_points
    ){% else %}scores{% endif %}

    {% if reference %}
    WHERE tally > 0
    {% endif %}
),
verdicts AS MATERIALIZED (
    SELECT ranked.*, CASE WHEN score IS NOT NULL THEN isinf(score) OR coalesce(
        {% block flagged %}
        {% if not n %}
        score > {{ threshold | literal }}
        {% elif reference %}
        score > 0 AND score >= coalesce(cutoff, 0)
        {% else %}
        score > 0 AND rank <= {{ n }}
        {% endif %}
        {% endblock %}
    , false) END AS is_outlier
    FROM ranked
    {% if n and reference %}
    LEFT JOIN cutoffs ON {{ engine.same_group('ranked', 'cutoffs', g if per_group else 0) }}
    {% endif %}
),
{# `normal_point` is the expected point, and `gap_weights` make the columns' gaps from it comparable. #}
{% block expectations scoped required %}{% endblock %}
gaps AS (
    SELECT *, list_transform(if(is_outlier, point, NULL), lambda x, i: CASE
        WHEN isinf(x){{ ' OR broken_constants[i] IS NOT NULL' if reference and scale != 'none' }} THEN {{ engine.infinity }}
        ELSE nullif({% block gap %}abs(x - normal_point[i]){% endblock %} * gap_weights[i], {{ engine.missing }})
    END) AS gaps
    FROM expectations
    {% if not all_rows %}
    WHERE is_outlier
    {% endif %}
),
blamed AS (
    SELECT gaps.*, list_position(gaps, coalesce(list_max(gaps), -1)) AS blame, {{ columns | literal }}[blame] AS name,
        types[blame] AS type, point[blame] AS value,
        {{ 'coalesce(broken_constants[blame], normal_point[blame])' if reference and scale != 'none' else 'normal_point[blame]' }} AS normal
    FROM gaps, column_types
),
{% set unjudged %}
CASE
            WHEN list_bool_and(list_transform(point, lambda x: isnan(x))) THEN {{ wording.all_missing }}
            {% block placeless %}{% endblock %}
            {% if reference %}
            WHEN baseline_rows = 0 THEN {{ wording.no_reference }}
            {% endif %}
            ELSE {% block too_few scoped required %}{% endblock %}
        END
{%- endset %}
findings AS (
    SELECT{{ ' DISTINCT ON (_outlier_key)' if not numbered }}
        {{ 'row_id' if numbered else 'row(' ~ groups ~ each('point[#]', m) ~ ')' }} AS _outlier_key,
        is_outlier,
        score AS outlier_score,
        if(score IS NULL, NULL, rank) AS outlier_rank,
        name AS outlier_column,
        normal AS outlier_expected,
        NULL::DOUBLE AS outlier_low,
        NULL::DOUBLE AS outlier_high,
        CASE
        {% if all_rows %}
            WHEN score IS NULL THEN 'not judged: ' || {{ unjudged }}
            WHEN NOT is_outlier THEN NULL
        {% endif %}
            WHEN isinf(value) THEN name || ' is ' || {{ wording.shown('value') }}
            ELSE concat_ws('; ',
                if(value <> normal, name || ' ' || {{ wording.shown('value') }}
                    || ', expected about ' || {{ wording.shown('normal', 'abs(value - normal)') }}, NULL),
                if(baseline_rows IS NULL, 'the reference holds no other value', {% block evidence scoped required %}{% endblock %})
            )
        END AS outlier_reason{% for name, value in extras.items() %},
        {{ value }} AS {{ name }}{% endfor %}

    FROM blamed
),
tally AS (
    SELECT
        coalesce(sum(tally) FILTER (score IS NOT NULL), 0) AS judged,
        coalesce(sum(tally) FILTER (score IS NULL), 0) AS unjudged,
        {% if not numbered %}
        sum(hash(score)) FILTER (is_outlier) AS fingerprint,
        {% endif %}
        arg_max({{ unjudged }}, coalesce(baseline_rows, -1)) FILTER (score IS NULL) AS obstacle
    FROM verdicts
),
result AS MATERIALIZED (
    SELECT source_columns.* EXCLUDE (_outlier_key), findings.* EXCLUDE (_outlier_key)
    FROM findings
    JOIN (
        SELECT {{ wording.own_columns(extras) }}
        {% if numbered %}
        FROM {{ source_rows }}
        {% else %}
        FROM (
            SELECT *, row(
            {% for name in group_by %}
                {{ name | identifier }},
            {% endfor %}
            {% for name in columns %}
                {{ engine.number(name | identifier, name, namespace) }}{{ ',' if not loop.last }}
            {% endfor %}
            ) AS _outlier_key
            FROM {{ source_rows }}
        )
        {% endif %}
    ) AS source_columns ON source_columns._outlier_key IS NOT DISTINCT FROM findings._outlier_key
)
{% set source_changed = none if numbered else 'fingerprint IS DISTINCT FROM (SELECT sum(hash(outlier_score)) FROM result)' %}
{% include 'frame/answer.sql' %}
