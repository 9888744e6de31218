{# For a call from Python on tables that have keys: the rows of one `role`, for the core. #}
{% import 'dialects/duckdb/sent.sql' as sent with context %}
{% macro keyed(table) %}(SELECT {{ table.key }} AS _outlier_key, * FROM {{ table.relation }}){% endmacro %}
SELECT sent FROM (
{% if sent.is_grouped %}
    WITH _outlier_groups AS (
{{ sent.numbered_groups(dict(source=source.relation, reference=reference.relation) if reference else dict(source=source.relation)) }}
    )
{% endif %}
{{ sent.sent_rows(role, keyed(source if role == 'source' else reference)) }}
)
