{# What templates may ask of an engine, as engine.NAME, in standard SQL. A dialect's file replaces what differs.
   It must add `number`, `type_of`, `rounded`, `time_shown` and `fail`. #}
{% set double = 'DOUBLE PRECISION' %}
{% set not_materialized = 'NOT MATERIALIZED ' %}
{# For a cheap step that only an engine that works a row at a time would store. #}
{% set inlined = not_materialized %}
{% set infinity = "CAST('Infinity' AS DOUBLE PRECISION)" %}
{% set no_limit = 'NULL' %}
{% set first_steps = '' %}
{# Whether a few outliers are joined back to a second read of the source by value, so that no row needs a number. #}
{% set reads_twice = false %}
{% set has_deviation = true %}
{% set python_steps = dialect %}
{% set mad = none %}
{# Ends a subquery whose values would otherwise be computed again wherever they are named. #}
{% set once = '' %}
{# How many branches may each read one step. SQLite copies a step's text wherever it is named. #}
{% set most_rereads = 4 %}

{% macro step(name, hint='') %}
{{ name }} AS {{ hint }}(
{{ caller().rstrip() }}
)
{%- endmacro %}
{# A step that is computed once. #}
{% macro stored(name) %}{{ step(name, 'MATERIALIZED ', caller=caller) }}{% endmacro %}
{# A step that is computed again wherever it is named. #}
{% macro reread(name) %}{{ step(name, engine.not_materialized, caller=caller) }}{% endmacro %}
{# A step that an engine that works a row at a time must store, to join to it. #}
{% macro indexed(name) %}{{ engine.stored(name, caller=caller) }}{% endmacro %}

{% macro column(table, name) %}{{ table }}.{{ name | identifier }}{% endmacro %}

{# For a kernel, which can take a column of lists from an engine that has them. #}
{% macro number_or_list(value, name, keyed) %}{{ engine.number(value, name) }}{% endmacro %}

{# A point holds NaN for a missing value. NaN equals itself, and is above every number. #}
{% macro is_missing(x) %}({{ x }} = 'NaN'){% endmacro %}
{% macro is_finite(x) %}abs({{ x }}) < {{ engine.infinity }}{% endmacro %}
{% macro is_infinite(x) %}(abs({{ x }}) = {{ engine.infinity }}){% endmacro %}
{% macro is_not_between(x, low, high) %}({{ x }} > {{ low }} AND {{ x }} < {{ high }}) IS NOT TRUE{% endmacro %}

{# A term that adds 0, for an engine that would not hear Ctrl-C in a long join. `pair` tells its rows apart. #}
{% macro heartbeat(pair) %}{% endmacro %}

{# A value that later steps join on. #}
{% macro key(value) %}{{ value }}{% endmacro %}
{% macro same(left, right) %}{{ left }} IS NOT DISTINCT FROM {{ right }}{% endmacro %}
{% macro same_number(left, right) %}{{ left }} = {{ right }}{% endmacro %}
{% macro same_group(left, right, count) -%}
{{ each(engine.same(left ~ '.g#', right ~ '.g#'), count, ' AND ') or 'true' }}
{%- endmacro %}

{# Neither may be given a NULL. #}
{% macro greatest(values) %}greatest({{ values | join(', ') }}){% endmacro %}
{% macro least(values) %}least({{ values | join(', ') }}){% endmacro %}

{% macro quotient(whole, divisor) %}({{ whole }}) / ({{ divisor }}){% endmacro %}
{% macro concat(parts) %}{{ parts | join(' || ') }}{% endmacro %}
{% macro two_places(value) %}printf('%.2f', CAST({{ value }} AS {{ engine.double }})){% endmacro %}

{# The value at a position that counts from 1. #}
{% macro pick(position, values) -%}
CASE {{ position }}{% for value in values %} WHEN {{ loop.index }} THEN {{ value }}{% endfor %} END
{%- endmacro %}

{# How many decimal places give about four digits of a value or of its scale, whichever is finer. #}
{% macro places(value, scale) -%}
{% set size = engine.least(['abs(' ~ value ~ ')', 'abs(' ~ scale ~ ')', '1e9']) %}
CAST({{ engine.least([engine.greatest(['3 - floor(log10(' ~ size ~ ' + 1e-300))', 0]), 300]) }} AS INTEGER)
{%- endmacro %}

{# A value of a column of the given type, as a reader would write it. #}
{% macro shown(value, scale, type) -%}
CASE
        WHEN {{ engine.is_infinite(value) }} THEN CASE WHEN {{ value }} > 0 THEN 'Infinity' ELSE '-Infinity' END
        WHEN abs({{ value }}) > 9e12 OR substr({{ type }}, 1, 5) NOT IN ('DATE', 'TIME', 'TIME ', 'TIME_', 'TIMES', 'INTER')
            THEN {{ engine.rounded(value, scale) }}
        {{ engine.time_shown(value, type) }}
    END
{%- endmacro %}

{% macro mean(x) %}sum({{ x }}) / count(*){% endmacro %}
{# What follows an aggregate's name, for it to take only the rows that meet a condition. #}
{% macro among(x, condition) %}({{ x }}) FILTER (WHERE {{ condition }}){% endmacro %}
{% macro deviation(x, condition='') %}stddev_samp{{ engine.among(x, condition) if condition else '(' ~ x ~ ')' }}{% endmacro %}
{# For an engine whose deviation fails where a square overflows. #}
{% macro squarable(x) %}CASE WHEN {{ x }} BETWEEN -1e140 AND 1e140 THEN {{ x }} ELSE sign({{ x }}) * 1e140 END{% endmacro %}
{% macro quantile(x, fraction, fractions) %}percentile_cont({{ fraction }}) WITHIN GROUP (ORDER BY {{ x }}){% endmacro %}

{# An aggregate: the value in the row with the highest key, among a table's rows that meet a condition. #}
{% macro at_highest(value, key, table, condition) -%}
(SELECT {{ value }} FROM {{ table }} WHERE {{ condition }} ORDER BY {{ key }} DESC LIMIT 1)
{%- endmacro %}

{# A query of (keys.., rows, names..). `wanted` maps each name to a column without NULLs and a fraction. #}
{% macro quantiles(table, keys, wanted) %}
    SELECT {{ keys | leading }}count(*) AS rows{% for name, (x, fraction) in wanted.items() %},
        {{ engine.quantile(x, fraction, wanted.values() | selectattr(0, 'eq', x) | map('last') | list) }} AS {{ name }}{% endfor %}

    FROM {{ table }}{{ '\n    GROUP BY ' ~ keys | join(', ') if keys }}
{%- endmacro %}

{# A query of (keys.., rows, test): a method's `compute` of each group's x. #}
{% macro computed(name, options, table, keys) %}
    SELECT {{ keys | leading }}count(*) AS rows, {{ engine.compute(name, options, engine.list('x')) }} AS test
    FROM {{ table }}{{ '\n    GROUP BY ' ~ keys | join(', ') if keys }}
{%- endmacro %}

{# A query of (keys.., low1.., high1..): each column's ends, less its max(1, N / 100) lowest and highest values. #}
{% macro inner_ends(table, keys, count) %}
{% set within = 'PARTITION BY ' ~ keys | join(', ') if keys else '' %}
{% set pulled = engine.greatest([1, engine.quotient('known#', 100)]) %}
    SELECT {{ keys | leading }}{{ each('min(x#) FILTER (WHERE place# > ' ~ pulled ~ ') AS low#, max(x#) FILTER (WHERE place# <= known# - ' ~ pulled ~ ') AS high#', count, ',\n        ') }}
    FROM (
        SELECT *, {{ each('row_number() OVER (' ~ within ~ ' ORDER BY x# ASC NULLS LAST) AS place#, count(x#) OVER (' ~ within ~ ') AS known#', count, ',\n            ') }}
        FROM {{ table }}
    ) AS sorted_values{{ '\n    GROUP BY ' ~ keys | join(', ') if keys }}
{%- endmacro %}

{# A query of (row_id, distance): for each of `queries`, the k-th distance to the `baseline` rows that meet
   the condition, or the mean of the first k. `scans` says that each query is to meet nearly every row. #}
{% macro nearest(queries, baseline, condition, distance, k, aggregate, scans) %}
{% set combined = 'sum(distance) / ' ~ k if aggregate == 'mean' else 'max(distance)' %}
{% if scans %}
    SELECT row_id, (
        SELECT {{ combined }}
        FROM (
            SELECT {{ distance }} AS distance
            FROM {{ baseline }} AS baseline
            WHERE {{ condition }}
            ORDER BY distance ASC
            LIMIT {{ k }}
        ) AS nearest_rows
    ) AS distance
    FROM {{ queries }} AS queries
{%- else %}
    SELECT row_id, {{ combined }} AS distance
    FROM (
        SELECT queries.row_id, {{ distance }} AS distance,
            row_number() OVER (PARTITION BY queries.row_id ORDER BY {{ distance }} ASC) AS place
        FROM {{ queries }} AS queries JOIN {{ baseline }} AS baseline ON {{ condition }}
    ) AS ranked_pairs
    WHERE place <= {{ k }}
    GROUP BY row_id
{%- endif %}
{% endmacro %}

{# A query with a row for each of x1.., which it gives as `x`, and whose number it gives as `blame`. #}
{% macro unpivoted(table, count) %}
    SELECT wide_rows.*, {{ engine.pick('blame', several('x#', count)) }} AS x, blame
    FROM {{ table }} AS wide_rows CROSS JOIN (SELECT column1 AS blame FROM (VALUES {{ each('(#)', count) }}) AS numbers) AS axes
{%- endmacro %}

{# The FROM clause for the rows of a table that meet a condition, when they are sure to be few. #}
{% macro few_rows(table, condition) %}{{ table }} WHERE {{ condition }}{% endmacro %}
