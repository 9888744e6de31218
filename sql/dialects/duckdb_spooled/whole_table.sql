{# Streams every column of the source and the reference to a kernel. An empty list tells their types even without rows. #}
{{ pieces.keyed_source }}
{% if reference %}
reference AS (SELECT 0 AS _outlier_key, * FROM {{ tables.reference | relation }}),
{% endif %}
table_findings AS (
    SELECT unnest(CASE WHEN answer.problem IS NULL THEN answer.findings ELSE error(answer.problem) END, max_depth := 2)
    FROM (
        SELECT _sql_outliers_spooled_table(struct_pack(
            folder := {{ spooling.folder }},
            method := {{ method | literal }},
            options := {{ options | json | literal }},
            threads := current_setting('threads'){% for table in ['source'] + ['reference'] * (reference is not none) %},
            {{ table }} := {{ engine.spooled('whole', '(SELECT struct_pack(*COLUMNS(*)) AS whole FROM ' ~ table ~ ')') }},
            empty_{{ table }} := (SELECT list(struct_pack(*COLUMNS(*))) FROM (FROM {{ table }} LIMIT 0)){% endfor %}

        )) AS answer
    )
)
