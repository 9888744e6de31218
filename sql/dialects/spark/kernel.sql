{# Hands the points to a kernel on the executors. #}
{% call engine.stage('scores', 'kernel', dict(method=method, options=options, types=pieces.row_type)) %}
    SELECT {{ groups }}row_id, CAST({{ 'is_source' if reference else row_roles.SOURCE }} AS TINYINT) AS role, {{ each('x#', m) }} FROM points
    {% if scale != 'none' %}
    UNION ALL
    SELECT {{ groups }}0, {{ row_roles.WEIGHTS }}Y, {{ each('w#', m) }} FROM weights
    {% endif %}
{% endcall %},
