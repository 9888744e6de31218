{# Hands the points to a kernel on the executors. A row's role is 0 in the reference, 1 in the source, and 2 for a group's weights. #}
{% call engine.stage('scores', 'kernel', dict(method=method, options=options, types=pieces.row_type)) %}
    SELECT {{ groups }}row_id, {{ 'CAST(is_source AS TINYINT)' if reference else '1Y' }} AS role, {{ each('x#', m) }} FROM points
    {% if scale != 'none' %}
    UNION ALL
    SELECT {{ groups }}0, 2Y, {{ each('w#', m) }} FROM weights
    {% endif %}
{% endcall %},
