{# The first steps of every call. They end in

   points(row_id?, g1.., x1.., is_source?)

   with a row for each row of the source and the reference, and, with `scale`, in weights(g1.., w1..).
   `numbered` keeps the source's rows under a row_id; otherwise the source is only streamed. #}
{% macro chosen(table) %}
        {%- for name in group_by %}{{ table }}{{ name | identifier }} AS g{{ loop.index }}, {% endfor %}
        {%- for name in columns %}{{ table }}{{ name | identifier }} AS v{{ loop.index }}{{ ', ' if not loop.last }}{% endfor %}
{% endmacro %}
{% macro numbers() %}
{% for name in columns %}
    {% set value = engine.number('v' ~ loop.index, name, namespace) %}
    {% if metric == 'haversine' %}
        {% set kind, limit = ('latitude', 90) if loop.first else ('longitude', 360) %}
        CASE WHEN abs({{ value }}) > {{ limit }} AND isfinite({{ value }}) THEN error(
            {{ ('Column "' ~ name ~ '" holds ') | literal }} || {{ value }}
            || ', which is no {{ kind }}. haversine takes latitude, then longitude, in degrees.'
        ) ELSE {{ value }} END AS x{{ loop.index }}{{ ',' if not loop.last }}
    {% else %}
        {{ value }} AS x{{ loop.index }}{{ ',' if not loop.last }}
    {% endif %}
{% endfor %}
{% endmacro %}
{% if numbered %}
source AS MATERIALIZED (
    SELECT row_number() OVER () AS _outlier_key, * FROM {{ tables.source | relation }}
),
{% else %}
{# Two steps, because one that is NOT MATERIALIZED crashes DuckDB 1.x on a Python object. #}
source AS (SELECT * FROM {{ tables.source | relation }}),
source_again AS (SELECT * FROM {{ tables.source_again | relation }}),
{% endif %}
{% if reference %}
reference AS (SELECT * FROM {{ tables.reference | relation }}),
{% endif %}
{{ 'points' if scale == 'none' else 'unscaled_points' }} AS {{ 'MATERIALIZED ' if one_column }}(
    SELECT {{ '_outlier_key AS row_id, ' if numbered }}{{ 'true AS is_source, ' if reference }}{{ groups }}
{{ numbers() }}    FROM (
        {# Bare names get the engine's suggestions when misspelt. pieces.sql repeats them qualified. #}
        SELECT {{ '_outlier_key, ' if numbered }}{{ chosen('') }}
        FROM source
    )
    {% if reference %}
    UNION ALL
    SELECT {{ '-row_number() OVER (), ' if numbered }}false, {{ groups }}
{{ numbers() }}    FROM (
        SELECT {{ chosen('reference.') }}
        FROM reference
    )
    {% endif %}
),
{% if scale != 'none' %}
{% include 'frame/weights.sql' %}
{% endif %}
