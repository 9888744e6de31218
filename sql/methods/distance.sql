{% extends 'steps/neighbour_scores.sql' %}
{% import 'steps/rule.sql' as rule with context %}
{% set others = 'baseline_rows' if reference else 'baseline_rows - 1' %}
{% set extras = ['CAST(detail AS BIGINT)', 'CAST(' ~ others ~ ' - detail AS BIGINT)'] %}

{% block measures %}
{% set by_cells = call.algorithm == 'cells' %}
{% if by_cells %}
{% include 'steps/grid.sql' %}
{% call engine.stored('cell_points', 'Each row with its cell.') %}
    SELECT gridded_points.*, cell_id, baseline_rows FROM gridded_points JOIN cell_counts USING (subspace, {{ each('i#', call.axes) }})
{% endcall %}
{% call engine.stored('open_points', 'The rows that those bounds do not clear.') %}
    SELECT cell_points.*, surely FROM cell_points JOIN cell_bounds USING (cell_id) WHERE is_query
    {{- ' AND ' ~ rule.is_outlier('surely - CAST(in_baseline AS INTEGER)', others) if not call.all_rows }}
{% endcall %}
{% endif %}
{% call engine.stored('comparisons', 'They are compared with the rows of the cells that are in doubt.' if by_cells else 'Each row is compared with every other.') %}
{% if by_cells %}
    SELECT queries.row_id, count(*) AS compared FROM open_points AS queries JOIN cell_neighbours ON cell_neighbours.cell_id = queries.cell_id AND NOT surely_near
    JOIN cell_points AS baseline ON baseline.cell_id = other_id AND baseline.in_baseline
{% else %}
    SELECT queries.row_id, count(*) AS compared FROM queries JOIN baseline USING (subspace)
{% endif %}
    WHERE {{ metrics.between }} <= {{ call.d | literal }} GROUP BY queries.row_id
{% endcall %}
{% call engine.indexed('near_counts', 'How many other rows are within d.') %}
    SELECT row_id, {{ 'surely + ' if by_cells }}coalesce(compared, 0) - CAST(in_baseline AS INTEGER) AS near FROM {{ 'open_points' if by_cells else 'queries' }} LEFT JOIN comparisons USING (row_id)
{% endcall %}
{% call engine.indexed('measures', 'The score is the share of the rows that are farther.') %}
    SELECT row_id, near AS detail, coalesce(CAST(others - near AS {{ engine.double }}) / baseline_rows, 0e0) AS score
    FROM queries LEFT JOIN near_counts USING (row_id) WHERE baseline_rows > 0 AND {{ rule.is_outlier('0', 'others') }}
{% endcall %}
{% endblock %}

{% block flagged %}{{ rule.is_outlier('detail', others) }}{% endblock %}
