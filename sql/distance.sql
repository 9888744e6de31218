{% extends 'neighbours/frame.sql' %}
{% import 'neighbours/rule.sql' as rule with context %}
{% set others = 'baseline_rows' if reference else 'baseline_rows - 1' %}
{% set extras = {'outlier_near': 'CAST(detail AS BIGINT)', 'outlier_far': 'CAST(' ~ others ~ ' - detail AS BIGINT)'} %}

{% block measures %}
{% if algorithm == 'cells' %}
{% include 'neighbours/grid.sql' %}

{% call engine.stored('cell_points') %}
    SELECT gridded_points.*, cell_id FROM gridded_points JOIN cell_counts USING (layer, {{ each('i#', axes) }})
{% endcall %},
{% call engine.stored('open_points') %}
    SELECT cell_points.*, surely
    FROM cell_points JOIN cell_verdicts USING (cell_id)
    WHERE is_query{{ " AND verdict <> 'normal'" if not all_rows }}
{% endcall %},
{% endif %}
{% call engine.stored('comparisons') %}
    SELECT queries.row_id, count(*) AS compared
{% if algorithm == 'cells' %}
    FROM open_points AS queries
    JOIN cell_neighbours ON cell_neighbours.cell_id = queries.cell_id AND NOT surely_near
    JOIN cell_points AS baseline ON baseline.cell_id = other_id AND baseline.in_baseline
{% else %}
    FROM queries JOIN baseline USING (layer)
{% endif %}
    WHERE {{ metrics.between }} <= {{ d | literal }}
    GROUP BY queries.row_id
{% endcall %},
{% call engine.indexed('near_counts') %}
    SELECT row_id, {{ 'surely + ' if algorithm == 'cells' }}coalesce(compared, 0) - CAST(in_baseline AS INTEGER) AS near
    FROM {{ 'open_points' if algorithm == 'cells' else 'queries' }} LEFT JOIN comparisons USING (row_id)
{% endcall %},
{% call engine.indexed('measures') %}
    SELECT row_id, near AS detail, coalesce(CAST(others - near AS {{ engine.double }}) / baseline_rows, 0e0) AS score
    FROM queries LEFT JOIN near_counts USING (row_id)
    WHERE baseline_rows > 0 AND {{ rule.is_outlier('0', 'others') }}
{% endcall %},
{% endblock %}

{% block flagged %}
        {{ rule.is_outlier('detail', others) }}
{% endblock %}
