{# What is particular to SQLite. standard.sql describes each macro. `namespace` is set where our functions are registered. #}
{% set double = 'REAL' %}
{% set infinity = '9e999' %}
{% set no_limit = '-1' %}
{% set once = ' LIMIT -1 OFFSET 0' %}
{% set most_arguments = 100 %}
{% set iso_date = "'[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]*'" %}
{% set iso_time = "'[0-9][0-9]:[0-9][0-9]*'" %}

{# The planner guesses that a step is tiny, and then scans it for every row of a join. It takes a recursive one
   to be huge, and indexes it. #}
{% macro stored(name) %}
{{ name }} AS MATERIALIZED (
{{ caller().rstrip() }}
    UNION ALL SELECT * FROM {{ name }} WHERE 0  -- so that joins index it
)
{%- endmacro %}

{# There is no NaN, so a point holds NULL for a missing value. #}
{% macro is_missing(x) %}({{ x }} IS NULL){% endmacro %}
{% macro is_finite(x) %}abs({{ x }}) < 9e999{% endmacro %}
{% macro is_infinite(x) %}(abs({{ x }}) IS 9e999){% endmacro %}
{# A plus sign keeps a column's collation but drops its affinity, which would rule out the join's automatic index. #}
{% macro key(value) %}+{{ value }}{% endmacro %}
{% macro same(left, right) %}{{ left }} IS {{ right }}{% endmacro %}
{% macro same_number(left, right) %}{{ left }} IS {{ right }}{% endmacro %}

{% macro extreme(function, values) -%}
{% if values | length == 1 %}{{ values[0] }}
{%- elif values | length <= most_arguments %}{{ function }}({{ values | join(', ') }})
{%- else %}{{ function }}({{ extreme(function, values[:most_arguments]) }}, {{ extreme(function, values[most_arguments:]) }})
{%- endif %}
{%- endmacro %}
{% macro greatest(values) %}{{ extreme('max', values) }}{% endmacro %}
{% macro least(values) %}{{ extreme('min', values) }}{% endmacro %}

{# A query can raise no error of its own, and sqlite3 drops a function's. A bad JSON path is quoted whole. #}
{% macro fail(message, type) %}json_extract('{}', 'sql_outliers: ' || {{ message }}){% endmacro %}

{# strftime() rounds to milliseconds, so the fraction of a second is taken out and added on. #}
{% macro seconds(text, end) -%}
strftime('%s', substr({{ text }}, 1, {{ end }}) || ltrim(substr({{ text }}, {{ end + 1 }}), '.0123456789')) + CAST('0' || substr({{ text }}, {{ end + 1 }}) AS REAL)
{%- endmacro %}

{# Any column may hold anything. Numbers sort before text, and text equals its cast only if it is all a number. #}
{% macro number(value, name) -%}
CASE
            WHEN +{{ value }} <= 9e999 OR CAST({{ value }} AS REAL) = {{ value }} THEN CAST({{ value }} AS REAL)
            WHEN {{ value }} IS NULL OR lower(trim({{ value }})) IN ('', 'nan') THEN NULL
            WHEN lower(trim({{ value }}, ' +-')) IN ('inf', 'infinity') THEN CASE WHEN instr({{ value }}, '-') THEN -9e999 ELSE 9e999 END
            WHEN {{ value }} GLOB {{ iso_date }} AND julianday({{ value }}) AND date(substr({{ value }}, 1, 10), '+0 days') = substr({{ value }}, 1, 10)
                THEN {{ seconds(value, 19) }}
            WHEN {{ value }} GLOB {{ iso_time }} AND julianday({{ value }})
                THEN {{ seconds(value, 8) }} - strftime('%s', '00:00')
            ELSE {{ fail(('Column "' ~ name ~ '" holds ') | literal ~ " || CASE typeof(" ~ value ~ ") WHEN 'blob' THEN 'a blob' ELSE '\"' || substr(" ~ value ~ ", 1, 80) || '\"' END"
                ~ " || ', which is not a number or an ISO time. Correct it, or make it NULL in a view.'", 'REAL') }}
        END
{%- endmacro %}

{# Only a column of times is read to its end. #}
{% macro type_of(name) -%}
{% set value = engine.column('source', name) %}
coalesce((
        SELECT CASE
            WHEN {{ value }} GLOB {{ iso_time }} THEN 'TIME'
            WHEN {{ value }} GLOB {{ iso_date }} THEN coalesce((
                SELECT CASE WHEN substr({{ value }}, 17) GLOB '*[Z+-]*' THEN 'TIMESTAMP WITH TIME ZONE' ELSE 'TIMESTAMP' END
                FROM source WHERE length({{ value }}) > 10
            ), 'DATE')
        END
        FROM source WHERE trim({{ value }}) <> ''
    ), 'DOUBLE')
{%- endmacro %}

{# In brackets twenty at a time, since an expression may be only so deep. #}
{% macro row_type(names) -%}
'(' || rtrim({% for some in names | batch(20) %}({% for name in some %}{{ type_of(name) }} || ', '{{ ' || ' if not loop.last }}{% endfor %}){{ ' || ' if not loop.last }}{% endfor %}, ', ') || ')'
{%- endmacro %}

{# round() stops at 30 places. #}
{% macro rounded(value, scale) -%}
replace(printf('%.15g', 0 + CASE WHEN abs({{ value }}) < 1e-15 THEN {{ value }} ELSE round({{ value }}, {{ engine.places(value, scale) }}) END), '.0e', 'e')
{%- endmacro %}

{% macro time_shown(value, type) -%}
WHEN {{ type }} = 'DATE' THEN coalesce(date({{ value }}, 'unixepoch'), {{ value }})
        ELSE coalesce(rtrim(rtrim(strftime(CASE {{ type }} WHEN 'TIME' THEN '' ELSE '%Y-%m-%d ' END || '%H:%M:%f', {{ value }}, 'unixepoch'), '0'), '.'), {{ value }})
            || CASE WHEN {{ type }} LIKE '%ZONE' THEN ' UTC' ELSE '' END
{%- endmacro %}

{% if namespace %}
{# A list of numbers is a blob of doubles. Equal aggregates are computed once. #}
{% macro list(x) %}_sql_outliers_list({{ x }}){% endmacro %}
{% macro item(list, position) %}_sql_outliers_item({{ list }}, {{ position }}){% endmacro %}
{% macro length(list) %}length({{ list }}) / 8{% endmacro %}
{% macro slice(list, first, last) %}substr({{ list }}, 8 * {{ first }} - 7, 8 * ({{ last }} - {{ first }} + 1)){% endmacro %}
{% macro position(list, x) %}_sql_outliers_position({{ list }}, {{ x }}){% endmacro %}
{% macro compute(name, options, numbers) %}_sql_outliers_compute({{ name | literal }}, {{ options | json | literal }}, {{ numbers }}){% endmacro %}
{% macro quantile(x, fraction, fractions) %}_sql_outliers_quantile({{ list(x) }}, {{ fraction }}){% endmacro %}
{% macro mean(x) %}_sql_outliers_mean({{ list(x) }}){% endmacro %}
{% macro deviation(x, condition='') %}_sql_outliers_deviation({{ list(x) }}{{ ' FILTER (WHERE ' ~ condition ~ ')' if condition }}){% endmacro %}
{% macro squarable(x) %}{{ x }}{% endmacro %}
{% macro mad(x) %}_sql_outliers_mad({{ list(x) }}){% endmacro %}
{% else %}
{% set has_deviation = false %}
{% macro mean(x) %}avg({{ x }}){% endmacro %}

{# Right only for values that are already measured from near their mean. #}
{% macro deviation(x, condition='') -%}
{% set among = ' FILTER (WHERE ' ~ condition ~ ')' if condition else '' %}
sqrt(max(0, sum(({{ x }}) * ({{ x }})){{ among }} - count({{ x }}){{ among }} * avg({{ x }}){{ among }} * avg({{ x }}){{ among }}) / (count({{ x }}){{ among }} - 1))
{%- endmacro %}

{% macro quantiles(table, keys, wanted) %}
{% set within = 'PARTITION BY ' ~ keys | join(', ') if keys else '' %}
    SELECT {{ keys | leading }}count(*) AS rows{% for name, (x, fraction) in wanted.items() %},
        {% set below = 'max(%s) FILTER (WHERE %s_place <= last_place * %s)' % (x, x, fraction) %}
        {% set above = 'min(%s) FILTER (WHERE %s_place >= last_place * %s)' % (x, x, fraction) %}
        {% set share = 'max(last_place * %s - floor(last_place * %s))' % (fraction, fraction) %}
        {{ below }} + {{ share }}
            * ({{ above }} - {{ below }}) AS {{ name }}{% endfor %}

    FROM (
        SELECT *, count(*) OVER ({{ within }}) - 1 AS last_place{% for x in wanted.values() | map('first') | unique %},
            row_number() OVER ({{ within }} ORDER BY {{ x }} ASC) - 1 AS {{ x }}_place{% endfor %}

        FROM {{ table }}
    ){{ '\n    GROUP BY ' ~ keys | join(', ') if keys }}
{%- endmacro %}
{% endif %}

{# Lists and records in a result are JSON. #}
{% macro array(values) %}json_array({{ values | join(', ') }}){% endmacro %}
{% macro names_where(names, conditions) -%}
(SELECT json_group_array(value) FROM json_each({{ names | json | literal }}) WHERE {{ engine.pick('key + 1', conditions) }})
{%- endmacro %}
{% macro record(layout) -%}
'{' || {% for names in layout.columns | batch(most_arguments) -%}
_sql_outliers_json_members({{ names | json | literal }}{% for name in names %}, {{ engine.column('source', name) }}{% endfor %}) || '{{ "}" if loop.last else "," }}'{{ ' || ' if not loop.last }}
{%- endfor %}
{%- endmacro %}

{# A query of what a Python function returns, with these `fields`. Aggregates first hand it each row of a table: an id, then `values`. #}
{% macro from_python(function, arguments, collector, id, values, table, fields) %}
    SELECT {% for field in fields %}CASE WHEN value & {{ 2 ** loop.index0 }} THEN _sql_outliers_field(key, {{ loop.index0 }}) END AS {{ field }}{{ ',\n        ' if not loop.last }}{% endfor %}

    FROM json_each(coalesce((
        SELECT _sql_outliers_run('{{ function }}', {{ arguments | json | literal }}, '{{ fields | join(' ') }}', {{ caller() | trim }},
            {% for some in values | batch(most_arguments) %}_sql_outliers_{{ collector }}({{ id }}, {{ some | join(', ') }}){{ ' + ' if not loop.last }}{% endfor %})
        FROM {{ table }}
    ), {{ fail('_sql_outliers_problem()', 'TEXT') }}))
{%- endmacro %}
