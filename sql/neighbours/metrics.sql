{# The five metrics in SQL, term for term as in kernels/metrics.py and kernels/boxes.py. #}
{% set unit_vectors = metric in ('cosine', 'haversine') %}

{% macro on_sphere(latitude, longitude, axis) -%}
{% set east = 'radians(' ~ longitude ~ ' - if(' ~ longitude ~ ' >= 180, 360, 0) + if(' ~ longitude ~ ' < -180, 360, 0))' %}
{% if axis == 3 %}sin(radians({{ latitude }})){% else -%}
if(abs({{ latitude }}) < 90, cos(radians({{ latitude }})), 0) * {{ 'cos' if axis == 1 else 'sin' }}({{ east }})
{%- endif %}
{%- endmacro %}

{% macro from_squares(squares, metric) -%}
{% if metric == 'euclidean' %}sqrt({{ squares }})
{%- elif metric == 'cosine' %}({{ squares }}) / 2
{%- else %}2 * 6371.0088e0 * asin(least(1, sqrt({{ squares }}) / 2))
{%- endif %}
{%- endmacro %}

{# The distance whose gap on axis # is given by a pattern. Weights are read from the table `weighted`. #}
{% macro of_gaps(gap, weighted) -%}
{% set gap = '(' ~ gap ~ ')' if scale == 'none' or unit_vectors else '((' ~ gap ~ ') * ' ~ weighted ~ '.w#)' %}
{% if metric == 'manhattan' %}{{ each('abs' ~ gap, axes, ' + ') }}
{%- elif metric == 'chebyshev' %}greatest({{ each('abs' ~ gap, axes) }})
{%- else %}{{ from_squares(each(gap ~ ' * ' ~ gap, axes, ' + '), metric) }}
{%- endif %}
{%- endmacro %}

{% set between = of_gaps('baseline.c# - queries.c#', 'queries') %}
