{% import 'frame/pieces.sql' as pieces with context %}
{% set numbered = true %}
WITH
{% include 'frame/points.sql' %}
{% include 'neighbours/layers.sql' %}

{% include 'neighbours/grid.sql' %}

judged_cells AS (SELECT * FROM cell_verdicts JOIN layers USING (layer))
SELECT
{% for name in group_by %}
    g{{ loop.index }} AS {{ name | identifier }},
{% endfor %}
    {{ engine.names_where(columns, several('has#', m)) }} AS columns,
    {{ engine.array(several('i#', axes)) }} AS cell,
    {{ side | literal }} AS side,
    judged_rows AS rows,
    near_at_least,
    near_at_most,
    verdict
FROM judged_cells
WHERE {{ pieces.row_type }} IS NOT NULL
ORDER BY judged_cells.near_at_most ASC, {{ each('judged_cells.g# ASC, ', g, '') }}{{ each('i# ASC', axes) }}
