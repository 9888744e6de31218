{# Hands every column of the source to a kernel that chooses among them. It ends in
   table_findings(row_id, tally, score, expected, low, high, name, label, reason, batch, verdict). #}
source AS MATERIALIZED (
    SELECT row_number() OVER () AS _outlier_key, * FROM {{ tables.source | relation }}
),
{% if reference %}
reference AS (SELECT 0 AS _outlier_key, * FROM {{ tables.reference | relation }}),
{% endif %}
table_findings AS (
    SELECT unnest(CASE WHEN answer.problem IS NULL THEN answer.findings ELSE error(answer.problem) END, max_depth := 2)
    FROM (
        SELECT {{ engine.call_table_kernel(method, options, 'source_rows', 'reference_rows' if reference else 'NULL::INTEGER') }} AS answer
        FROM (SELECT coalesce(list(struct_pack(*COLUMNS(*))), []) AS source_rows FROM source)
        {% if reference %}
        CROSS JOIN (SELECT coalesce(list(struct_pack(*COLUMNS(*))), []) AS reference_rows FROM reference)
        {% endif %}
    )
)
