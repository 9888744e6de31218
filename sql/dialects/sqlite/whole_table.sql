{# Hands every column of the source and the reference to a kernel that chooses among them. #}
{% set width = [layout.columns | length, layout.reference_columns | length] | max %}
{% macro padded(table, names) -%}
{% for name in names %}, {{ engine.column(table, name) }}{% endfor %}{{ ', NULL' * (width - names | length) }} FROM {{ table }}
{%- endmacro %}
{{ pieces.keyed_source }}
{% if reference %}
reference AS (SELECT * FROM {{ tables.reference | relation }}),
{% endif %}
table_rows(row_id, {{ each('v#', width) }}) AS (
    SELECT _outlier_key{{ padded('source', layout.columns) }}
    {% if reference %}
    UNION ALL
    SELECT NULL{{ padded('reference', layout.reference_columns) }}
    {% endif %}
),
{% call engine.stored('table_findings') %}
{% call engine.from_python(
    'table', dict(method=method, options=options, source=layout.columns, reference=layout.reference_columns),
    'values', 'row_id', several('v#', width), 'table_rows',
    ['row_id', 'tally', 'score', 'expected', 'low', 'high', 'name', 'label', 'reason', 'batch', 'verdict', 'profile'],
) %}NULL{% endcall %}
{% endcall %}
