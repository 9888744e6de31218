{# The neighbour methods as SQL. A method fills `measures` with steps that end in measures(row_id, score, detail). #}
{% extends 'frame/frame.sql' %}
{% import 'frame/pieces.sql' as pieces with context %}
{% import 'neighbours/metrics.sql' as metrics with context %}
{% set is_other = 'baseline.layer = queries.layer AND baseline.row_id <> queries.row_id' %}

{% block scores %}
{% if uses_kernel %}
{{ super() }}
{%- else %}
{% set any_infinite = each(engine.is_infinite('x#'), m, ' OR ') %}
{% include 'neighbours/layers.sql' %}

{% block measures %}{% endblock %}
{% call engine.indexed('scores') %}
    SELECT {{ groups }}row_id, {{ 'CAST(is_source AS INTEGER)' if reference else 1 }} AS tally, baseline_rows, detail,
        CASE WHEN {{ any_infinite }} THEN {{ engine.infinity }} ELSE score END AS score,
        CAST(NULL AS INTEGER) AS blame, {% for name in ('expected', 'low', 'high') %}CAST(NULL AS {{ engine.double }}) AS {{ name }}, {% endfor %}

        CASE
            WHEN score IS NOT NULL OR {{ any_infinite }} THEN NULL
            WHEN {{ each(engine.is_missing('x#'), m, ' AND ') }} THEN {{ all_missing | literal }}
            WHEN baseline_rows IS NULL THEN {{ placeless | literal }}
            WHEN baseline_rows = 0 THEN {{ no_reference | literal }}
            ELSE {{ too_few | sentence(rows=pieces.rows_shown('baseline_rows')) }}
        END AS reason
    FROM points LEFT JOIN queries USING (row_id) LEFT JOIN measures USING (row_id)
{% endcall %},
{% endif %}
{% endblock %}

{% block explained %}
{% include 'neighbours/centres.sql' %}

{% include 'neighbours/explained.sql' %}

{% endblock %}
