{# Hands every group's points to a kernel at once, which answers with the columns of `scores`. #}
{% set weighted = scale != 'none' %}
{% set keys = ['batch'] * (g > 0) + ['role'] * (weighted or reference is not none) %}
{% set fields = fields_read | default(['tally', 'baseline_rows', 'score', 'detail', 'blame', 'expected', 'low', 'high', 'reason', 'row_id']) %}
{% macro rows_of(table, id, role, pattern) %}
    SELECT {{ id }} AS row_id, {{ 'batch, ' if g }}{{ role }} AS role, {{ each(pattern, m) }}
    FROM {{ table }}{{ ' CROSS JOIN batches ON ' ~ engine.same_group(table, 'batches', g) if g }}
{%- endmacro %}
{% if g %}
{% call engine.stored('batches') %}
    SELECT row_number() OVER () - 1 AS batch, * FROM (SELECT DISTINCT {{ each('g#', g) }} FROM points)
{% endcall %},
{% endif %}
kernel_rows AS (
{{ rows_of('points', 'row_id', 'is_source' if reference else row_roles.SOURCE, 'x#') }}
    {% if weighted %}
    UNION ALL
{{ rows_of('weights', 0, row_roles.WEIGHTS, 'w#') }}
    {% endif %}
),
{% call engine.stored('batch_scores' if g else 'scores') %}
{% call engine.from_python(
    'kernel', dict(method=method, options=options, keys=keys), 'numbers', 'row_id', keys + several('x#', m),
    'kernel_rows', ['batch'] * (g > 0) + fields,
) %}{{ pieces.row_type }}{% endcall %}
{% endcall %},
{% if g %}
{% call engine.stored('scores') %}
    SELECT {{ groups }}{{ fields | join(', ') }} FROM batch_scores CROSS JOIN batches USING (batch)
{% endcall %},
{% endif %}
