{# A series of one column and its normal range, in `bins` steps of time, for the `shown` groups that score highest.
   Unless it is `banded`, no row is scored. #}
{% extends 'series.sql' %}

{% block answer %}
{% call engine.stored('timed_points') %}
    {% if banded %}
    SELECT {{ each('points.g#, ', g, '') }}x1, x2, low, high, score FROM points JOIN scores USING (row_id)
    {% else %}
    SELECT x1, x2, NULL AS low, NULL AS high, 0 AS score FROM points
    {% endif %}
    WHERE {{ engine.is_finite('x1') }} AND {{ engine.is_finite('x2') }}
{% endcall %},
{% call engine.stored('spans') %}
    SELECT * FROM (
        SELECT {{ groups }}min(x2) AS first_time, max(x2) - min(x2) + 1e-9 AS span, max(score) AS worst
        FROM timed_points
        {{ by_group }}
        ORDER BY worst DESC NULLS LAST
        LIMIT {{ shown }}
    ) AS worst_groups
{% endcall %}

SELECT {{ each('spans.g#, ', g, '') }}min(x2) AS time, min(x1) AS least, max(x1) AS most, min(low) AS low, max(high) AS high
FROM timed_points JOIN spans ON {{ engine.same_group('timed_points', 'spans', g) }}
GROUP BY {{ each('spans.g#, ', g, '') }}worst, floor((x2 - first_time) / span * {{ bins }})
ORDER BY worst DESC NULLS LAST, time ASC
{% endblock %}
