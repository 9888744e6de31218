{# DuckDB, for a table that does not fit in memory. list() and median() cannot spill, so rows stream to a
   temporary file instead, and the function that needs them takes it over. #}
{% set mad = none %}
{% set python_steps = 'duckdb_spooled' %}
{% set streams = [] %}

{# A value that is ready once a table's rows are all in a file. #}
{% macro spooled(row, table) -%}
{% set _ = streams.append(table) %}
{% set key = 'hash(' ~ spooling.ticket | literal ~ ', ' ~ streams | length ~ ', current_connection_id(), current_query_id())' %}
(
        SELECT struct_pack(key := {{ key }}, rows := count(*) + count(_sql_outliers_spool(struct_pack(
            key := {{ key }}, owner := {{ spooling.owner }} + current_connection_id()::BIGINT, folder := {{ spooling.folder }},
            rows := {{ row }}
        ))))
        FROM {{ table }}
    )
{%- endmacro %}

{# The steps that number a table's groups, and the join that gives each row its group's `batch`. #}
{% macro batches(table, keys) -%}
batches AS MATERIALIZED (SELECT row_number() OVER () - 1 AS batch, * FROM (SELECT {{ keys | join(', ') }} FROM {{ table }} GROUP BY {{ keys | join(', ') }}))
{%- endmacro %}
{% macro in_batches(table, keys) -%}
{{ table }}{% for key in keys %} {{ 'JOIN batches ON' if loop.first else 'AND' }} {{ engine.same(table ~ '.' ~ key, 'batches.' ~ key) }}{% endfor %}
{%- endmacro %}

{% macro computed(name, options, table, keys, x='x') %}
    {% if keys %}
    WITH {{ batches(table, keys) }}
    {% endif %}
    SELECT {{ keys | leading }}rows, test
    FROM (
        SELECT unnest(_sql_outliers_spooled_compute(struct_pack(
            folder := {{ spooling.folder }}, name := {{ name | literal }}, options := {{ options | json | literal }},
            spooled := {{ spooled('struct_pack(' ~ ('batch, ' if keys) ~ 'x := ' ~ x ~ ')', in_batches(table, keys)) }}
        )), max_depth := 2)
    ){{ ' JOIN batches USING (batch)' if keys }}
{%- endmacro %}

{% macro quantiles(table, keys, wanted) %}
    SELECT {{ keys | leading }}rows{% for name in wanted %}, test[{{ loop.index }}] AS {{ name }}{% endfor %}

    FROM (
{{ computed('quantiles', {'fractions': wanted.values() | map('last') | list}, table, keys, (wanted.values() | first)[0]) }}
    )
{%- endmacro %}

{% macro few_rows(table, condition) %}{{ table }} WHERE {{ condition }}{% endmacro %}
