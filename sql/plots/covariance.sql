{# The mean and covariance of the columns numbered `pair`, over the complete points. #}
{% include 'plots/points.sql' %}
{% call engine.reread('pairs', 'Measured from near the middle, so that nothing cancels.') %}
    SELECT x{{ pair[0] }} - {{ near[0] | literal }} AS a, x{{ pair[1] }} - {{ near[1] | literal }} AS b
    FROM points
    WHERE {{ each(engine.is_finite('x#'), m, ' AND ') }}
{% endcall %}

SELECT count(*) AS rows, avg(a) AS a, avg(b) AS b, avg(a * a) AS aa, avg(a * b) AS ab, avg(b * b) AS bb FROM pairs
