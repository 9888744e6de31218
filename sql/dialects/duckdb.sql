{# What is particular to DuckDB. standard.sql describes each macro. `namespace` is set where our functions are registered. #}
{% set double = 'DOUBLE' %}
{% set reads_twice = true %}
{% set inlined = '' %}
{% set most_rereads = 64 %}
{% macro indexed(name) %}{{ engine.step(name, caller=caller) }}{% endmacro %}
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
    || ', not a number or a time. ' || if(typeof({{ value }}) LIKE '%]',
        'A list of numbers will do for knn, distance, lof, iforest and mahalanobis, without scale, nested_loop or cells.',
        'Leave it out, or cast it in a CTE or view.')) AS DOUBLE)
{%- endmacro %}

{# A column as a DOUBLE. The registered macro is ten times quicker to bind than the CASE. #}
{% macro number(value, name, variant='') -%}
{% if namespace %}
{{ namespace | identifier }}._number{{ variant }}({{ value }}, {{ name | literal }})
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

{% macro number_or_list(value, name, keyed) %}{{ number(value, name, '_or_keyed_list' if keyed else '_or_list') }}{% endmacro %}
{% macro number_or_key(value, name) %}{{ number(value, name, '_or_key') }}{% endmacro %}

{# Types come from subqueries that are bound but never run. Their names are qualified, so that a
   misspelt one cannot silently bind to an outer query. #}
{% macro type_of(name) %}typeof((SELECT source.{{ name | identifier }} FROM source)){% endmacro %}
{% macro row_type(names) -%}
typeof((SELECT row({% for name in names %}source.{{ name | identifier }}{{ ', ' if not loop.last }}{% endfor %}) FROM source))
{%- endmacro %}

{# A bare name gets the engine's suggestions when misspelt. The types repeat the source's names qualified. #}
{% macro column(table, name) %}{{ table ~ '.' if table != 'source' }}{{ name | identifier }}{% endmacro %}

{% macro is_missing(x) %}isnan({{ x }}){% endmacro %}
{% macro is_finite(x) %}isfinite({{ x }}){% endmacro %}
{% macro is_infinite(x) %}isinf({{ x }}){% endmacro %}
{# A >= B is "A or not B", at half the cost of OR. #}
{% macro is_not_between(x, low, high) %}(({{ x }} >= {{ high }}) >= ({{ x }} > {{ low }})){% endmacro %}
{% macro quotient(whole, divisor) %}({{ whole }}) // ({{ divisor }}){% endmacro %}
{% macro concat(parts) %}concat({{ parts | join(', ') }}){% endmacro %}
{% macro pick(position, values) %}{{ array(values) }}[{{ position }}]{% endmacro %}
{% macro fail(message, type) %}error({{ message }}){% endmacro %}

{# Python hears a signal only when it runs, so one pair in a million calls it. #}
{% macro heartbeat(pair) -%}
{% if namespace %} + CASE WHEN hash({{ pair }}) < {{ 2 ** 44 }} THEN _sql_outliers_heartbeat() ELSE 0 END{% endif %}
{%- endmacro %}

{% macro rounded(value, scale) %}printf('%.15g', 0 + round({{ value }}, {{ engine.places(value, scale) }})){% endmacro %}

{% macro time_shown(value, type) -%}
WHEN {{ type }} = 'DATE' THEN CAST(CAST(epoch_ms(CAST({{ value }} * 1000 AS BIGINT)) AS DATE) AS VARCHAR)
        WHEN {{ type }} LIKE 'TIMESTAMP%'
            THEN epoch_ms(CAST({{ value }} * 1000 AS BIGINT)) || if({{ type }} LIKE '%ZONE', ' UTC', '')
        ELSE CAST(to_milliseconds(CAST({{ value }} * 1000 AS BIGINT)) AS VARCHAR)
{%- endmacro %}

{% macro mean(x) %}favg({{ x }}){% endmacro %}
{# Each FILTER takes room for every aggregate's input, which grows with the square of the columns. #}
{% macro among(x, condition) %}(CASE WHEN {{ condition }} THEN {{ x }} END){% endmacro %}
{% macro mad(x) %}mad({{ x }}){% endmacro %}
{# Equal aggregates are computed once. #}
{% macro quantile(x, fraction, fractions) -%}
{% if fractions == [0.5] %}median({{ x }}){% else %}quantile_cont({{ x }}, {{ array(fractions) }})[{{ fractions.index(fraction) + 1 }}]{% endif %}
{%- endmacro %}
{% macro at_highest(value, key, table, condition) %}arg_max({{ value }}, {{ key }}) FILTER ({{ condition }}){% endmacro %}

{% macro inner_ends(table, keys, count) %}
    SELECT {{ keys | leading }}{{ each('sorted#[pulled# + 1] AS low#, sorted#[greatest(known# - pulled#, 0)] AS high#', count) }}
    FROM (
        SELECT {{ keys | leading }}{{ each("list_sort(list(x#), 'ASC', 'NULLS LAST') AS sorted#, count(x#) AS known#, greatest(1, known# // 100) AS pulled#", count) }}
        FROM {{ table }}{{ '\n        GROUP BY ' ~ keys | join(', ') if keys }}
    )
{%- endmacro %}

{% macro nearest(queries, baseline, condition, distance, k, aggregate, scans) %}
{% set distances = 'min(' ~ distance ~ ', ' ~ k ~ ')' %}
    SELECT queries.row_id, {{ 'list_sum(' ~ distances ~ ') / ' ~ k if aggregate == 'mean' else distances ~ '[-1]' }} AS distance
    FROM {{ queries }} AS queries JOIN {{ baseline }} AS baseline ON {{ condition }}
    GROUP BY queries.row_id
{%- endmacro %}

{% macro unpivoted(table, count) %}
    SELECT *, unnest([{{ each('x#', count) }}]) AS x, unnest([{{ each('#', count) }}]) AS blame FROM {{ table }}
{%- endmacro %}

{# Through a list, the optimiser expects few rows, and so never builds its hash table on the source. #}
{% macro few_rows(table, condition) %}(SELECT unnest(list({{ table }}), max_depth := 2) FROM {{ table }} WHERE {{ condition }}){% endmacro %}

{% macro array(values) %}[{{ values | join(', ') }}]{% endmacro %}
{% macro list(x) %}coalesce(list({{ x }}), []){% endmacro %}
{% macro item(list, position) %}{{ list }}[{{ position }}]{% endmacro %}
{% macro length(list) %}len({{ list }}){% endmacro %}
{% macro slice(list, first, last) %}{{ list }}[{{ first }}:{{ last }}]{% endmacro %}
{% macro position(list, x) %}list_position({{ list }}, {{ x }}){% endmacro %}
{% macro names_where(names, conditions) %}list_where({{ names | literal }}, {{ array(conditions) }}){% endmacro %}
{% macro record(layout) %}struct_pack(*COLUMNS(* EXCLUDE (_outlier_key))){% endmacro %}
{% macro point_key(count) %}row({{ each('point[#]', count) }}){% endmacro %}
{% macro fingerprint(condition) %}sum(hash(score)) FILTER ({{ condition }}){% endmacro %}

{% macro compute(name, options, numbers) -%}
_sql_outliers_compute(struct_pack(name := {{ name | literal }}, options := {{ options | json | literal }}, numbers := CAST({{ numbers }} AS DOUBLE[])))
{%- endmacro %}
