{# Knorr and Ng's cells. Any two points in adjacent cells are within d, and none are unless their blocks
   of cells are adjacent. Each cell carries the box of its points, and the bounds come from the boxes by
   the distance formula itself, so rounding in a cell's number can cost time but never a row. #}
{% import 'neighbours/metrics.sql' as metrics with context %}
{% import 'neighbours/rule.sql' as rule with context %}
{% set weighted = scale != 'none' and not metrics.unit_vectors %}
{% set cell = each('i#', axes) %}
{% set surely_near = metrics.of_gaps(engine.greatest(['other.high# - own.low#', 'own.high# - other.low#']), 'own') ~ ' <= ' ~ d | literal %}
{% set place = engine.least([engine.greatest(['c#' ~ (' * w#' if weighted else '') ~ ' / ' ~ side | literal, '-1e12']), '1e12']) %}
{% set members = 'count(*) FILTER (WHERE in_baseline)' %}
{% set baseline_rows = 'CAST(sum(' ~ members ~ ') OVER (PARTITION BY layer) AS BIGINT)' %}
{% call engine.stored('gridded_points') %}
    SELECT *, {{ each(engine.key('CAST(floor(' ~ place ~ ') AS BIGINT)') ~ ' AS i#', axes) }}
    FROM located_points
{% endcall %},
{% call engine.stored('cell_counts') %}
    SELECT row_number() OVER () AS cell_id, layer, {{ cell }},
        {{ each(engine.key('CAST(floor(CAST(i# AS ' ~ engine.double ~ ') / ' ~ cells_a_block ~ ') AS BIGINT)') ~ ' AS block#', axes) }},
        {{ each('min(c#) AS low#, max(c#) AS high#' ~ (', min(w#) AS w#' if weighted else ''), axes) }},
        count(*) FILTER (WHERE is_query) AS judged_rows,
        {{ members }} AS members,
        {{ baseline_rows }} AS baseline_rows,
        {{ baseline_rows }} - {{ 0 if reference else 1 }} AS others
    FROM gridded_points
    GROUP BY layer, {{ cell }}
{% endcall %},
{% call engine.stored('sparse_cells') %}
    SELECT own.*
    FROM cell_counts AS own
    WHERE judged_rows > 0
    {% if not all_rows and method != 'cells' %}
        AND ({{ rule.is_outlier('members - baseline_rows + others', 'others') }}
            OR NOT {{ surely_near | replace('other.', 'own.') }})
    {% endif %}
{% endcall %},
steps(step) AS (VALUES (-1), (0), (1)),
{% call engine.stored('adjacent_blocks') %}
    SELECT sparse_cells.*, {{ each('block# + steps#.step AS next#', axes) }}
    FROM sparse_cells {{ each('CROSS JOIN steps AS steps#', axes, ' ') }}
{% endcall %},
{% call engine.stored('cell_neighbours') %}
    SELECT own.cell_id, other.cell_id AS other_id, other.members, {{ surely_near }} AS surely_near
    FROM adjacent_blocks AS own
    JOIN cell_counts AS other ON other.layer = own.layer AND {{ each('other.block# = own.next#', axes, ' AND ') }}
    WHERE {{ metrics.of_gaps(engine.greatest(['other.low# - own.high#', 'own.low# - other.high#', 0]), 'own') }} <= {{ d | literal }}
{% endcall %},
cell_bounds AS (
    SELECT sparse_cells.*, surely,
        {{ engine.greatest(['surely - baseline_rows + others', 0]) }} AS near_at_least,
        possibly - baseline_rows + others AS near_at_most
    FROM sparse_cells
    JOIN (
        SELECT cell_id, CAST(sum(CASE WHEN surely_near THEN members ELSE 0 END) AS BIGINT) AS surely, CAST(sum(members) AS BIGINT) AS possibly
        FROM cell_neighbours
        GROUP BY cell_id
    ) AS reachable USING (cell_id)
),
{% call engine.stored('cell_verdicts') %}
    SELECT *, CASE
        WHEN baseline_rows = 0 OR NOT {{ rule.is_outlier('0', 'others') }} THEN 'not judged'
        WHEN NOT {{ rule.is_outlier('near_at_least', 'others') }} THEN 'normal'
        WHEN {{ rule.is_outlier('near_at_most', 'others') }} THEN 'outliers'
        ELSE 'compare'
    END AS verdict
    FROM cell_bounds
{% endcall %},
