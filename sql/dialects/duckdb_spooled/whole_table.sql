{# Streams every column of the source and the reference to a kernel. An empty list tells their types even without rows. #}
{% extends 'dialects/duckdb/whole_table.sql' %}

{% block answer %}
        SELECT _sql_outliers_spooled_table(struct_pack(
            folder := {{ spooling.folder }},
            method := {{ method | literal }},
            options := {{ options | json | literal }},
            threads := current_setting('threads'){% for table in ['source'] + ['reference'] * (reference is not none) %},
            {{ table }} := {{ engine.spooled('whole', '(SELECT struct_pack(*COLUMNS(*)) AS whole FROM ' ~ table ~ ')') }},
            empty_{{ table }} := (SELECT list(struct_pack(*COLUMNS(*))) FROM (FROM {{ table }} LIMIT 0)){% endfor %}

        )) AS answer
{% endblock %}
