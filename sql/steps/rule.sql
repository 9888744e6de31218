{# Whether a row of `distance` with this many near rows is an outlier. #}
{% macro is_outlier(near, others) -%}
{% if call.k is not none %}{{ near }} <= {{ call.k }}
{%- elif call.p is not none %}{{ others }} - ({{ near }}) >= {{ call.p }}
{%- else %}CAST({{ others }} - ({{ near }}) AS {{ engine.double }}) / nullif(baseline_rows, 0) >= {{ call.fraction | literal }}
{%- endif %}
{%- endmacro %}
