{# Whether a row of `distance` with this many near rows is an outlier. #}
{% macro is_outlier(near, others) -%}
{% if k is not none %}{{ near }} <= {{ k }}
{%- elif p is not none %}{{ others }} - ({{ near }}) >= {{ p }}
{%- else %}CAST({{ others }} - ({{ near }}) AS {{ engine.double }}) / nullif(baseline_rows, 0) >= {{ fraction | literal }}
{%- endif %}
{%- endmacro %}
