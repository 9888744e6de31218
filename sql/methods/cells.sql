{% import 'steps/rule.sql' as rule with context %}
{% include 'steps/points.sql' %}
{% include 'steps/subspaces.sql' %}
{% include 'steps/grid.sql' %}
{% call engine.step('judged_cells', 'The bounds count other rows only.') %}
    SELECT *, {{ engine.greatest(['surely - 1', 0]) }} AS near_at_least, possibly - 1 AS near_at_most, baseline_rows - 1 AS others
    FROM sparse_cells JOIN cell_bounds USING (cell_id) JOIN subspaces USING (subspace)
{% endcall %}

SELECT
{% for name in call.group_by %}
    g{{ loop.index }} AS {{ name | identifier }},
{% endfor %}
    {{ engine.names_where(call.columns, several('has#', m)) }} AS columns,
    {{ engine.array(several('i#', call.axes)) }} AS cell,
    {{ call.grid.side | literal }} AS side,
    judged_rows AS rows,
    near_at_least,
    near_at_most,
    CASE
        WHEN NOT {{ rule.is_outlier('0', 'others') }} THEN 'not judged'
        WHEN NOT {{ rule.is_outlier('near_at_least', 'others') }} THEN 'normal'
        WHEN {{ rule.is_outlier('near_at_most', 'others') }} THEN 'outliers'
        ELSE 'compare'
    END AS verdict
FROM judged_cells
ORDER BY judged_cells.near_at_most ASC, {{ each('judged_cells.g# ASC, ', g, '') }}{{ each('i# ASC', call.axes) }}
