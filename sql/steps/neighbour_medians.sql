{# medians(row_id, median1..): for each flagged row, of its `rows_that_explain` nearest rows and any that tie. #}
{% set axes, by_region = call.axes, call.algorithm == 'cells' %}
{% set seekers, sought = ('seekers', 'region_points') if by_region else ('flagged', 'baseline') %}
{% set is_sought = is_other ~ (' AND baseline.region = queries.region' if by_region else '') %}
{% call engine.stored('flagged', 'Only the outliers are explained.') %}
    SELECT * FROM queries WHERE row_id IN (SELECT row_id FROM verdicts WHERE is_outlier)
{% endcall %}
{% if by_region %}
{% call engine.step('slab_points', 'Their nearest rows may lie beyond d, so the rows are cut into slabs,') %}
    SELECT *, CAST(sqrt(count(*) OVER (PARTITION BY subspace)) / 2 + 16 AS BIGINT) AS size, row_number() OVER (PARTITION BY subspace ORDER BY c1 ASC) AS place FROM baseline
{% endcall %}
{% set slab = engine.quotient('place', 'CAST(2 * size * sqrt(size) AS BIGINT)') %}
{% call engine.stored('region_points', 'and those into regions of about √N / 2 rows,') %}
    SELECT subspace, row_id, {{ each('c#', axes) }}, {{ slab }} * 1000000
        + {{ engine.quotient('row_number() OVER (PARTITION BY subspace, ' ~ slab ~ ' ORDER BY c' ~ axes ~ ' ASC)', 'size') }} AS region FROM slab_points
{% endcall %}
{% call engine.stored('regions', 'each with its box.') %}
    SELECT subspace, region, count(*) AS members, {{ each('min(c#) AS low#, max(c#) AS high#', axes) }} FROM region_points GROUP BY subspace, region
{% endcall %}
{% set far_corner = metrics.of_gaps(engine.greatest(['high# - queries.c#', 'queries.c# - low#']), 'queries') %}
{% call engine.stored('reaches', 'A region with enough rows has them all within its farthest corner.') %}
    SELECT row_id, min({{ far_corner }})
        FILTER (WHERE members > {{ call.rows_that_explain }}) AS reach FROM flagged AS queries JOIN regions USING (subspace) GROUP BY row_id
{% endcall %}
{% call engine.stored('seekers', 'No region beyond that can matter.') %}
    SELECT queries.*, region FROM flagged AS queries JOIN reaches USING (row_id) JOIN regions USING (subspace)
    WHERE {{ metrics.of_gaps(engine.greatest(['low# - queries.c#', 'queries.c# - high#', 0]), 'queries') }} <= coalesce(reach, {{ engine.infinity }})
{% endcall %}
{% endif %}
{# Two streaming passes, where ranking the pairs would have to hold them all. #}
{% call engine.stored('radii', 'How far the rows that explain an outlier reach.') %}
{{ engine.nearest(seekers, sought, is_sought, metrics.between, call.rows_that_explain, 'kth', scans=not (g or by_region)) }}
{% endcall %}
{% call engine.stored('bounded', 'Each outlier with that radius.') %}
    SELECT * FROM {{ seekers }} JOIN radii USING (row_id)
{% endcall %}
{% call engine.step('nearest_rows', 'The rows within it.') %}
    SELECT queries.row_id, {{ each('baseline.c#', axes) }} FROM bounded AS queries JOIN {{ sought }} AS baseline ON {{ is_sought }}
    WHERE {{ metrics.between }} <= queries.distance
{% endcall %}
{% call engine.stored('medians', 'Their median is what was expected.') %}
{{ engine.medians('nearest_rows', 'row_id', axes) }}
{% endcall %}
