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

{# The nearest rows may lie beyond d. Regions of about √N rows each say where to look for them. #}
{% block seekers %}
{% if algorithm == 'cells' %}
region_points AS MATERIALIZED (
    SELECT layer, row_id, {{ each('c#', axes) }},
        hash(layer, slab, row_number() OVER (PARTITION BY layer, slab ORDER BY c{{ axes }} ASC) // size) AS region
    FROM (
        SELECT *, (sqrt(count(*) OVER (PARTITION BY layer)) / 2 + 16)::BIGINT AS size,
            row_number() OVER (PARTITION BY layer ORDER BY c1 ASC) // (2 * size ** 1.5)::BIGINT AS slab
        FROM baseline
    )
),
regions AS MATERIALIZED (
    SELECT layer, region, count(*) AS members, {{ each('min(c#) AS low#, max(c#) AS high#', axes) }}
    FROM region_points
    GROUP BY layer, region
),
{% set to_region = metrics.of_gaps('greatest(low# - queries.c#, queries.c# - high#, 0)', 'queries') %}
homes AS MATERIALIZED (
    SELECT queries.*, arg_min(region, {{ to_region }}) FILTER (members > {{ rows_that_explain }}) AS region
    FROM flagged_queries AS queries JOIN regions USING (layer)
    GROUP BY ALL
),
reaches AS MATERIALIZED (
    SELECT homes.* EXCLUDE (region), coalesce(reach, {{ engine.infinity }}) AS reach
    FROM homes LEFT JOIN (
        SELECT queries.row_id, min({{ metrics.between }}, {{ rows_that_explain + 1 }})[-1] AS reach
        FROM homes AS queries JOIN region_points AS baseline USING (layer, region)
        GROUP BY queries.row_id
    ) USING (row_id)
),
seekers AS MATERIALIZED (
    SELECT queries.*, region FROM reaches AS queries JOIN regions USING (layer) WHERE {{ to_region }} <= reach
),
{% else %}
{{ super() }}
{%- endif %}
{% endblock %}

{% block to_baseline %}
{{ 'JOIN region_points AS baseline USING (layer, region)' if algorithm == 'cells' else super() }}
{%- endblock %}
