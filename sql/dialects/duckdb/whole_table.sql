{# Hands every column of the source and the reference to a kernel that chooses among them. #}
{{ pieces.keyed_source }}
{% if reference %}
reference AS (SELECT 0 AS _outlier_key, * FROM {{ tables.reference | relation }}),
{% endif %}
table_findings AS (
    SELECT unnest(CASE WHEN answer.problem IS NULL THEN answer.findings ELSE error(answer.problem) END, max_depth := 2)
    FROM (
{% block answer %}
        SELECT _sql_outliers_table(struct_pack(
            method := {{ method | literal }},
            options := {{ options | json | literal }},
            threads := current_setting('threads'),
            source := source_rows,
            reference := {{ 'reference_rows' if reference else 'NULL::INTEGER' }}
        )) AS answer
        FROM (SELECT coalesce(list(struct_pack(*COLUMNS(*))), []) AS source_rows FROM source)
        {% if reference %}
        CROSS JOIN (SELECT coalesce(list(struct_pack(*COLUMNS(*))), []) AS reference_rows FROM reference)
        {% endif %}
{% endblock %}
    )
)
