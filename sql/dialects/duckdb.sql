{# What is particular to DuckDB. Templates reach these macros as engine.NAME. #}

{# A point holds NaN for a missing value, so that its lists reach a kernel without NULLs. #}
{% set missing = "CAST('nan' AS DOUBLE)" %}
{% set infinity = "CAST('inf' AS DOUBLE)" %}

{% set time_types = {
    'DATE': 'DATE', 'TIMESTAMP': 'TIMESTAMP', 'TIMESTAMP_S': 'TIMESTAMP_S', 'TIMESTAMP_MS': 'TIMESTAMP_MS',
    'TIMESTAMP_NS': 'TIMESTAMP_NS', 'TIMESTAMP WITH TIME ZONE': 'TIMESTAMPTZ',
    'TIME': 'TIME', 'TIME_NS': 'TIME_NS', 'TIME WITH TIME ZONE': 'TIMETZ', 'INTERVAL': 'INTERVAL',
} %}

{% macro plain_number(value) -%}
coalesce(TRY_CAST({{ value }} AS DOUBLE), 'nan')
{%- endmacro %}

{# epoch() gives NULL for an infinite date, whose text casts to the right infinity. #}
{% macro seconds(value) -%}
coalesce(epoch({{ value }}), TRY_CAST(CAST({{ value }} AS VARCHAR) AS DOUBLE), {{ missing }})
{%- endmacro %}

{% macro not_a_number(value, name) -%}
CAST(error('Column "' || {{ name }} || '" is ' || typeof({{ value }})
    || ', not a number or a time. Leave it out, or cast it in a CTE or view.') AS DOUBLE)
{%- endmacro %}

{# A column as a DOUBLE. The registered macro is ten times quicker to bind than the CASE. #}
{% macro number(value, name, namespace) -%}
{% if namespace %}
{{ namespace | identifier }}._number({{ value }}, {{ name | literal }})
{%- else %}
CASE
        WHEN regexp_full_match(typeof({{ value }}), '\w*INT(EGER)?|DOUBLE|FLOAT|DECIMAL[(0-9,)]*|BOOLEAN|BIGNUM|"NULL"')
            THEN {{ plain_number(value) }}
        WHEN regexp_full_match(typeof({{ value }}), 'DATE|TIMESTAMP\w*')
            THEN {{ seconds('TRY_CAST(' ~ value ~ ' AS TIMESTAMP)') }}
        {% for type in ['TIMESTAMP WITH TIME ZONE', 'TIME', 'TIME_NS', 'TIME WITH TIME ZONE', 'INTERVAL'] %}
        WHEN typeof({{ value }}) = '{{ type }}' THEN {{ seconds('TRY_CAST(' ~ value ~ ' AS ' ~ time_types[type] ~ ')') }}
        {% endfor %}
        ELSE {{ not_a_number(value, name | literal) }}
    END
{%- endif %}
{%- endmacro %}

{# A number as a reader would write it, to about four digits of `scale`; in full if that is 0. #}
{% macro rounded(value, scale) -%}
printf('%.15g', 0 + round({{ value }}, CAST(least(greatest(3 - floor(log10(least(abs({{ value }}), abs({{ scale }})) + 1e-300)), 0), 300) AS INTEGER)))
{%- endmacro %}

{# The same for a value of a column of the given type, so that a time reads as a time. #}
{% macro shown(value, scale, type) -%}
CASE
        WHEN isinf({{ value }}) THEN if({{ value }} > 0, 'Infinity', '-Infinity')
        WHEN abs({{ value }}) > 9e12 OR NOT regexp_matches({{ type }}, '^(DATE|TIME|INTERVAL)') THEN {{ rounded(value, scale) }}
        WHEN {{ type }} = 'DATE' THEN CAST(CAST(epoch_ms(CAST({{ value }} * 1000 AS BIGINT)) AS DATE) AS VARCHAR)
        WHEN {{ type }} LIKE 'TIMESTAMP%'
            THEN epoch_ms(CAST({{ value }} * 1000 AS BIGINT)) || if({{ type }} LIKE '%ZONE', ' UTC', '')
        ELSE CAST(to_milliseconds(CAST({{ value }} * 1000 AS BIGINT)) AS VARCHAR)
    END
{%- endmacro %}

{% macro same_group(left, right, count) -%}
{{ each(left ~ '.g# IS NOT DISTINCT FROM ' ~ right ~ '.g#', count, ' AND ') or 'true' }}
{%- endmacro %}

{% macro call_kernel(method, options, types, points, weights) -%}
_sql_outliers_kernel(struct_pack(
        method := {{ method | literal }},
        options := {{ options | json | literal }},
        types := {{ types }},
        threads := current_setting('threads'),
        points := {{ points }},
        weights := {{ weights }}
    ))
{%- endmacro %}

{% macro compute(name, options, numbers) -%}
_sql_outliers_compute(struct_pack(name := {{ name | literal }}, options := {{ options | json | literal }}, numbers := CAST({{ numbers }} AS DOUBLE[])))
{%- endmacro %}

{% macro write_reasons(options, types) -%}
_sql_outliers_reasons(struct_pack(
        options := {{ options | json | literal }}, types := {{ types }},
        blame := blame::BIGINT, noted := coalesce(noted, false), x, expected, low, high
    ))
{%- endmacro %}

{% macro call_table_kernel(method, options, source, reference) -%}
_sql_outliers_table(struct_pack(
        method := {{ method | literal }},
        options := {{ options | json | literal }},
        threads := current_setting('threads'),
        source := {{ source }},
        reference := {{ reference }}
    ))
{%- endmacro %}
