{# Run once for each database. A table macro asks the planner for its SQL while it is being bound. #}
{% set home = namespace | identifier %}
ATTACH ':memory:' AS {{ home }} (READ_WRITE);

CREATE MACRO {{ home }}._planned(plan) AS
    {# The lambda has the planner run once, however often its answer is used. #}
    list_transform([plan], lambda text: if(starts_with(text, {{ error_mark | literal }}), error(text[2:]), text))[1];

{# A column as a DOUBLE. For a kernel, a list stays a list. Rows without numbers are joined back on its hash, and two
   lists with one hash would fail the check of the answer's rows. #}
{% set list_key = 'CAST(hash(x) >> 11 AS DOUBLE)' %}
{% for macro, of_list in {
    '_number': none,
    '_number_or_list': 'struct_pack(key := 0e0, items := x)',
    '_number_or_keyed_list': 'struct_pack(key := ' ~ list_key ~ ', items := x)',
    '_number_or_key': list_key,
}.items() %}
CREATE MACRO {{ home }}.{{ macro }}
{% for type in ['FLOAT[]', 'DOUBLE[]'] if of_list %}
    (x {{ type }}, name VARCHAR) AS {{ of_list }},
{% endfor %}
{% for type in ['DOUBLE', 'BOOLEAN'] %}
    (x {{ type }}, name VARCHAR) AS {{ engine.plain_number('x') }},
{% endfor %}
{% for type in engine.time_types.values() %}
    (x {{ type }}, name VARCHAR) AS {{ engine.seconds('x') }},
{% endfor %}
    (x, name VARCHAR) AS {{ engine.not_a_number('x', 'name') }};
{% endfor %}

{% for method in methods.values() %}
CREATE MACRO {{ home }}.{{ method.name }}(
    {%- for option in method.parameters %}{{ option.name | identifier }} := NULL{{ ', ' if not loop.last }}{% endfor -%}
) AS TABLE FROM query({{ home }}._planned(
    {% if method.options %}
    {# `k = 5` is a comparison, and lands in the first place that the call left free. #}
    CASE WHEN 'BOOLEAN' IN (
    {%- for option in method.inputs[1:] + method.options[:1] %}typeof({{ option.name | identifier }}){{ ', ' if not loop.last }}{% endfor %})
    THEN {{ (error_mark ~ 'Options go by name with :=, as in ' ~ method.example) | literal }} ELSE
    {% endif %}
    _sql_outliers_plan({{ database | literal }}, current_connection_id(), current_setting('search_path'), {{ namespace | literal }}, {{ method.name | literal }}, CAST(json_object(
    {% for option in method.parameters %}
        {{ option.name | literal }}, {{ option.name | identifier }}{{ ',' if not loop.last }}
    {% endfor %}
    ) AS VARCHAR))
    {{ 'END' if method.options }}
));
{% endfor %}

{% for scalar in scalars.values() %}
CREATE MACRO {{ home }}.{{ scalar.name }}({{ scalar.parameters | map('described') | join(', ') }}) AS
{% include scalar.name ~ '.sql' %};
{% endfor %}

CREATE MACRO {{ home }}._sql_outliers_ready() AS {{ database | literal }};
