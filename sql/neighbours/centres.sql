{# centres(row_id, centre1..): for each flagged row, the median of its `rows_that_explain` nearest rows and any that tie. #}
{% set by_region = algorithm == 'cells' %}
{% set seekers, sought = ('seekers', 'region_points') if by_region else ('flagged_queries', 'baseline') %}
{% set is_sought = is_other ~ (' AND baseline.region = queries.region' if by_region else '') %}
{% call engine.stored('flagged_queries') %}
    SELECT * FROM queries WHERE row_id IN (SELECT row_id FROM verdicts WHERE is_outlier)
{% endcall %},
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
{% call engine.stored('region_points') %}
    SELECT layer, row_id, {{ each('c#', axes) }},
        slab * 1000000 + {{ engine.quotient('row_number() OVER (PARTITION BY layer, slab ORDER BY c' ~ axes ~ ' ASC)', 'size') }} AS region
    FROM slab_points
{% endcall %},
{% call engine.stored('regions') %}
    SELECT layer, region, count(*) AS members, {{ each('min(c#) AS low#, max(c#) AS high#', axes) }}
    FROM region_points
    GROUP BY layer, region
{% endcall %},
{# A region with enough rows has them all within its farthest corner, so no region beyond that can matter. #}
{% set far_corner = metrics.of_gaps(engine.greatest(['high# - queries.c#', 'queries.c# - low#']), 'queries') %}
{% call engine.stored('reaches') %}
    SELECT queries.row_id, min({{ far_corner }}) FILTER (WHERE members > {{ rows_that_explain }}) AS reach
    FROM flagged_queries AS queries JOIN regions USING (layer)
    GROUP BY queries.row_id
{% endcall %},
{% call engine.stored('seekers') %}
    SELECT queries.*, region
    FROM flagged_queries AS queries JOIN reaches USING (row_id) JOIN regions USING (layer)
    WHERE {{ metrics.of_gaps(engine.greatest(['low# - queries.c#', 'queries.c# - high#', 0]), 'queries') }} <= coalesce(reach, {{ engine.infinity }})
{% endcall %},
{% endif %}
{# Two streaming passes, where ranking the pairs would have to hold them all. #}
{% call engine.stored('radii') %}
{{ engine.nearest(seekers, sought, is_sought, metrics.between, rows_that_explain, 'kth', scans=not (g or by_region)) }}
{% endcall %},
{% call engine.stored('bounded_seekers') %}
    SELECT * FROM {{ seekers }} JOIN radii USING (row_id)
{% endcall %},
explaining_rows AS (
    SELECT queries.row_id, {{ each('baseline.c#', axes) }}
    FROM bounded_seekers AS queries JOIN {{ sought }} AS baseline ON {{ is_sought }}
    WHERE {{ metrics.between }} <= queries.distance
),
{% set medians = {} %}
{% for axis in range(1, axes + 1) %}{{ medians.update({'centre' ~ axis: ('c' ~ axis, 0.5)}) or '' }}{% endfor %}
{% call engine.stored('centres') %}
{{ engine.quantiles('explaining_rows', ['row_id'], medians) }}
{% endcall %},
