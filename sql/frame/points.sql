{# The first steps of every call. They end in

   points(row_id?, is_source?, g1.., x1..)

   with a row for each row of the source and the reference, and, with `scale`, in weights(g1.., w1..).
   `numbered` gives each point a row_id. That is the source's own key, if the answer can drop it again. #}
{% set keyed = numbered and (layout or engine.reads_twice) %}
{% set streams = uses_kernel or one_column %}
{% set takes_lists = uses_kernel and scale == 'none' and metric != 'haversine' and not question %}
{# A step of its own, since inside a macro DuckDB reports a misspelt name as a clash of overloads. #}
{% macro chosen(table) %}
        {%- for name in group_by %}{{ engine.key(engine.column(table, name)) }} AS g{{ loop.index }}, {% endfor %}
        {%- for name in columns %}{{ engine.column(table, name) }} AS v{{ loop.index }}{{ ', ' if not loop.last }}{% endfor %}
{% endmacro %}
{% macro numbers() %}
{% for name in columns %}
    {% set value = engine.number_or_list('v' ~ loop.index, name, not numbered) if takes_lists else engine.number('v' ~ loop.index, name) %}
    {% if metric == 'haversine' %}
        {% set kind, limit = ('latitude', 90) if loop.first else ('longitude', 360) %}
        {% set remedy = ', which is no ' ~ kind ~ '. haversine takes latitude, then longitude, in degrees.' %}
        CASE WHEN abs({{ value }}) > {{ limit }} AND {{ engine.is_finite(value) }}
            THEN {{ engine.fail(engine.concat([('Column "' ~ name ~ '" holds ') | literal, 'v' ~ loop.index, remedy | literal]), engine.double) }}
            ELSE {{ value }}
        END AS x{{ loop.index }}{{ ',' if not loop.last }}
    {% else %}
        {{ value }} AS x{{ loop.index }}{{ ',' if not loop.last }}
    {% endif %}
{% endfor %}
{% endmacro %}
{% if keyed %}
{{ pieces.keyed_source }}
{% elif engine.reads_twice %}
{# Two steps, because one that is NOT MATERIALIZED crashes DuckDB 1.x on a Python object. #}
source AS (SELECT * FROM {{ tables.source | relation }}),
source_again AS (SELECT * FROM {{ tables.source_again | relation }}),
{% else %}
{% call engine.stored('source') %}
    SELECT * FROM {{ tables.source | relation }}
{% endcall %},
{% endif %}
{% if reference %}
reference AS (SELECT * FROM {{ tables.reference | relation }}),
{% endif %}
{% set step = engine.reread if streams and layout and layout.is_steady and (uses_kernel or m <= engine.most_rereads) else engine.stored if one_column else engine.indexed %}
{% call step('points' if scale == 'none' else 'unscaled_points') %}
    SELECT {{ engine.key('_outlier_key') ~ ' AS row_id, ' if keyed else 'row_number() OVER () AS row_id, ' if numbered }}{{ 'true AS is_source, ' if reference }}{{ groups }}
{{ numbers() }}    FROM (SELECT {{ '_outlier_key, ' if keyed }}{{ chosen('source') }} FROM source) AS chosen
    {% if reference %}
    UNION ALL
    SELECT {{ ('-1 - ' ~ layout.reference_key ~ ', ' if layout and layout.reference_key else '0, ' if streams else '-row_number() OVER (), ') if numbered }}false, {{ groups }}
{{ numbers() }}    FROM (SELECT {{ layout.reference_key ~ ', ' if layout and layout.reference_key }}{{ chosen('reference') }} FROM reference) AS chosen
    {% endif %}
{% endcall %},
{% if scale != 'none' %}
{% include 'frame/weights.sql' %}
{% endif %}
