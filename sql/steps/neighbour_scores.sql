{# The neighbour methods as SQL. A method fills `measures` with steps that end in measures(row_id, score, detail). #}
{% import 'steps/pieces.sql' as pieces with context %}
{% import 'steps/metrics.sql' as metrics with context %}
{% set is_other = 'baseline.subspace = queries.subspace AND baseline.row_id <> queries.row_id' %}
{% set has_novel = reference and call.scale != 'none' %}
{% set within = 'PARTITION BY ' ~ each('g#', g) ~ ' ' if call.per_group and g else '' %}
{% set reasons = call.skip_reasons %}
{% include 'steps/points.sql' %}
{% include 'steps/subspaces.sql' %}
{% block measures scoped %}{% endblock %}
{% call engine.indexed('every_score' if reference else 'scores', 'NULL where a row cannot be judged.') %}
    SELECT {{ 'marked_points' if has_novel else 'points' }}.*, baseline_rows, detail, CASE WHEN {{ each(engine.is_infinite('x#'), m, ' OR ') }}{{ ' OR novel IS NOT NULL' if has_novel }} THEN {{ engine.infinity }} ELSE score END AS score
    FROM {{ 'marked_points' if has_novel else 'points' }} LEFT JOIN queries USING (row_id) LEFT JOIN measures USING (row_id)
{% endcall %}
{% if reference %}
{% call engine.indexed('scores', "The source's.") %}
    SELECT * FROM every_score WHERE is_source
{% endcall %}
{% endif %}
{% set skip_reason -%}
CASE WHEN {{ each(engine.is_missing('x#'), m, ' AND ') }} THEN {{ reasons.all_missing | literal }}
{%- if reasons.no_location %} WHEN baseline_rows IS NULL THEN {{ reasons.no_location | literal }}{% endif %}
{%- if reference %} WHEN baseline_rows = 0 THEN {{ reasons.no_reference | literal }}{% endif %} ELSE
            {{ reasons.too_few | sentence(rows=pieces.rows_shown('baseline_rows')) }} END
{%- endset %}
{{ pieces.tally(skip_reason, 'coalesce(baseline_rows, -1)') -}}
{% if call.n and reference %}
{% call engine.indexed('cutoffs', "The n-th highest of the reference's own scores.") %}
    SELECT {{ each('g# AS home#, ', g, '') }}score AS cutoff
    FROM (SELECT *, row_number() OVER ({{ within }}ORDER BY score DESC) AS place FROM every_score WHERE NOT is_source AND {{ engine.is_finite('score') }}) AS own_scores
    WHERE place = {{ call.n }}
{% endcall %}
{% endif %}
{% set is_top_n = call.n and not reference %}
{% call engine.stored('verdicts', 'The top n, with any ties, unless those at rank n hold over half of their group.' if is_top_n else 'Which rows are outliers.') %}
    SELECT scores.*, CASE WHEN score IS NOT NULL THEN {{ engine.is_infinite('score') }} OR coalesce(
    {%- block flagged scoped %}
    {% if is_top_n %}
    {% set highest_first, ties = within ~ 'ORDER BY score DESC NULLS LAST', 'count(*) OVER (PARTITION BY ' ~ groups ~ 'score)' %}
score > 0 AND rank() OVER ({{ highest_first }}) <= {{ call.n }}
        AND NOT (count(*) OVER ({{ highest_first }}) >= {{ call.n }} AND {{ ties }} > 1
            AND 2 * {{ ties }} > count(score) OVER ({{ 'PARTITION BY ' ~ each('g#', g) if g }}))
    {%- else %}
score > {{ '0 AND score >= coalesce(cutoff, 0)' if call.n else call.threshold | literal }}
    {%- endif %}
    {% endblock %}, false) END AS is_outlier
    FROM scores{{ ' LEFT JOIN cutoffs ON ' ~ (each(engine.same('g#', 'home#'), g if call.per_group else 0, ' AND ') or 'true') if call.n and reference }}
{% endcall %}
{% include 'steps/neighbour_medians.sql' %}
{% include 'steps/blame.sql' %}
{% include ['dialects/' ~ dialect ~ '/answer.sql', 'steps/answer.sql'] %}
