{% extends 'neighbours/frame.sql' %}
{% import 'neighbours/rule.sql' as rule with context %}
{% set others = 'baseline_rows' if reference else 'baseline_rows - 1' %}
{% set extras = {'outlier_near': 'detail::BIGINT', 'outlier_far': '(' ~ others ~ ' - detail)::BIGINT'} %}

{% block measures %}
{% if algorithm == 'cells' %}
{% include 'neighbours/grid.sql' %}
cell_points AS (
    SELECT gridded_points.*, cell_id FROM gridded_points JOIN cell_counts USING (layer, {{ each('i#', axes) }})
),
open_points AS (
    SELECT cell_points.*, surely
    FROM cell_points JOIN (
        SELECT cell_id, sum(if(surely_near, members, 0)) AS surely FROM cell_neighbours GROUP BY cell_id
    ) USING (cell_id)
    WHERE is_query{{ " AND cell_id IN (SELECT cell_id FROM cell_verdicts WHERE verdict <> 'normal')" if not all_rows }}
),
near_counts AS (
    SELECT row_id, surely + coalesce(compared, 0) - in_baseline::INTEGER AS near
    FROM open_points LEFT JOIN (
        SELECT queries.row_id, count(*) AS compared
        FROM open_points AS queries
        JOIN cell_neighbours ON cell_neighbours.cell_id = queries.cell_id AND NOT surely_near
        JOIN cell_points AS baseline ON baseline.cell_id = other_id AND baseline.in_baseline
        WHERE {{ metrics.between }} <= {{ d | literal }}
        GROUP BY queries.row_id
    ) USING (row_id)
),
{% else %}
near_counts AS (
    SELECT queries.row_id, count(*) FILTER (baseline.row_id <> queries.row_id AND {{ metrics.between }} <= {{ d | literal }}) AS near
    FROM queries JOIN baseline USING (layer)
    GROUP BY queries.row_id
),
{% endif %}
measures AS (
    SELECT row_id, near AS detail, coalesce(CAST(others - near AS DOUBLE) / baseline_rows, 0) AS score
    FROM queries LEFT JOIN near_counts USING (row_id)
    WHERE baseline_rows > 0 AND {{ rule.is_outlier('0', 'others') }}
),
{% endblock %}

{% block flagged %}
        {{ rule.is_outlier('detail', others) }}
{% endblock %}
