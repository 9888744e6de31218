{# The least and greatest x1 in each of `bins` steps of the time x2. #}
{% include 'plots/points.sql' %}
{% call engine.stored('timed_points', 'Those that can be drawn.') %}
    SELECT x1, x2 FROM points WHERE {{ engine.is_finite('x1') }} AND {{ engine.is_finite('x2') }}
{% endcall %}

SELECT min(x2) AS time, min(x1) AS least, max(x1) AS most
FROM (SELECT min(x2) AS first_time, max(x2) - min(x2) + 1e-9 AS span FROM timed_points) AS spans CROSS JOIN timed_points
GROUP BY floor((x2 - first_time) / span * {{ bins }})
ORDER BY time ASC
