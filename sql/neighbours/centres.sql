{# centres(row_id, centre1..): for each flagged row, the median of its `rows_that_explain` nearest rows and any that tie. #}
{% set by_region = algorithm == 'cells' %}
{% set seekers, sought = ('seekers', 'region_points') if by_region else ('flagged_queries', 'baseline') %}
{% set is_sought = is_other ~ (' AND baseline.region = queries.region' if by_region else '') %}
flagged_queries AS {{ engine.materialized }}(SELECT * FROM queries WHERE row_id IN (SELECT row_id FROM verdicts WHERE is_outlier)),
{% if by_region %}
{# The nearest rows may lie beyond d. Regions of about √N rows each say where to look for them. #}
slab_points AS (
    SELECT *, {{ engine.quotient('place', 'CAST(2 * size * sqrt(size) AS BIGINT)') }} AS slab
    FROM (
        SELECT layer, row_id, {{ each('c#', axes) }}, row_number() OVER (PARTITION BY layer ORDER BY c1 ASC) AS place,
            CAST(sqrt(count(*) OVER (PARTITION BY layer)) / 2 + 16 AS BIGINT) AS size
        FROM baseline
    ) AS sorted_points
),
region_points AS {{ engine.materialized }}(
    SELECT layer, row_id, {{ each('c#', axes) }},
        slab * 1000000 + {{ engine.quotient('row_number() OVER (PARTITION BY layer, slab ORDER BY c' ~ axes ~ ' ASC)', 'size') }} AS region
    FROM slab_points
),
regions AS {{ engine.materialized }}(
    SELECT layer, region, count(*) AS members, {{ each('min(c#) AS low#, max(c#) AS high#', axes) }}
    FROM region_points
    GROUP BY layer, region
),
{# A region with enough rows has them all within its farthest corner, so no region beyond that can matter. #}
{% set far_corner = metrics.of_gaps(engine.greatest(['high# - queries.c#', 'queries.c# - low#']), 'queries') %}
reaches AS {{ engine.materialized }}(
    SELECT queries.row_id, min({{ far_corner }}) FILTER (WHERE members > {{ rows_that_explain }}) AS reach
    FROM flagged_queries AS queries JOIN regions USING (layer)
    GROUP BY queries.row_id
),
seekers AS {{ engine.materialized }}(
    SELECT queries.*, region
    FROM flagged_queries AS queries JOIN reaches USING (row_id) JOIN regions USING (layer)
    WHERE {{ metrics.of_gaps(engine.greatest(['low# - queries.c#', 'queries.c# - high#', 0]), 'queries') }} <= coalesce(reach, {{ engine.infinity }})
),
{% endif %}
{# Two streaming passes, where ranking the pairs would have to hold them all. #}
radii AS {{ engine.materialized }}(
{{ engine.nearest(seekers, sought, is_sought, metrics.between, rows_that_explain, 'kth', scans=not (g or by_region)) }}
),
explaining_rows AS (
    SELECT queries.row_id, {{ each('baseline.c#', axes) }}
    FROM {{ seekers }} AS queries JOIN radii USING (row_id) JOIN {{ sought }} AS baseline ON {{ is_sought }}
    WHERE {{ metrics.between }} <= radii.distance
),
{% set medians = {} %}
{% for axis in range(1, axes + 1) %}{{ medians.update({'centre' ~ axis: ('c' ~ axis, 0.5)}) or '' }}{% endfor %}
centres AS {{ engine.materialized }}(
{{ engine.quantiles('explaining_rows', ['row_id'], medians) }}
),
