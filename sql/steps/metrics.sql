{# The five metrics in SQL, term for term as in kernels/neighbours/metrics.py and distances.py. #}
{% set unit_vectors = call and call.metric in ('cosine', 'haversine') %}

{% macro on_sphere(latitude, longitude, axis) -%}
{% set east = 'radians(' ~ longitude ~ ' + CASE WHEN ' ~ longitude ~ ' >= 180 THEN -360 WHEN ' ~ longitude ~ ' < -180 THEN 360 ELSE 0 END)' %}
{% if axis == 3 %}sin(radians({{ latitude }})){% else -%}
CASE WHEN abs({{ latitude }}) < 90 THEN cos(radians({{ latitude }})) ELSE 0 END * {{ 'cos' if axis == 1 else 'sin' }}({{ east }})
{%- endif %}
{%- endmacro %}

{% macro from_squares(squares, metric) -%}
{% if metric == 'euclidean' %}sqrt({{ squares }})
{%- elif metric == 'cosine' %}({{ squares }}) / 2
{%- else %}2 * 6371.0088e0 * asin({{ engine.least([1, 'sqrt(' ~ squares ~ ') / 2']) }})
{%- endif %}
{%- endmacro %}

{# The distance whose gap on axis # is given by a pattern. Weights are read from the table `weighted`. #}
{% macro of_gaps(gap, weighted) -%}
{% set metric, axes = call.metric, call.axes %}
{% set gap = '(' ~ gap ~ ')' if call.scale == 'none' or unit_vectors else '((' ~ gap ~ ') * ' ~ weighted ~ '.w#)' %}
{% if metric == 'manhattan' %}{{ each('abs' ~ gap, axes, ' + ') }}
{%- elif metric == 'chebyshev' %}{{ engine.greatest(several('abs' ~ gap, axes)) }}
{%- else %}{{ from_squares(each(gap ~ ' * ' ~ gap, axes, ' + '), metric) }}
{%- endif %}
{%- endmacro %}

{% set between = call and of_gaps('baseline.c# - queries.c#', 'queries') ~ engine.heartbeat('queries.row_id, baseline.row_id') %}
