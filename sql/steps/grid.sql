{# Knorr and Ng's cells. Any two points in adjacent cells are within d, and none are unless their blocks
   of cells are adjacent. Each cell carries the box of its points, and the bounds come from the boxes by
   the distance formula itself, so rounding in a cell's number can cost time but never a row. #}
{% import 'steps/metrics.sql' as metrics with context %}
{% import 'steps/rule.sql' as rule with context %}
{% set axes, d, weighted = call.axes, call.d | literal, call.scale != 'none' and not metrics.unit_vectors %}
{% set cell = each('i#', axes) %}
{% set surely_near = metrics.of_gaps(engine.greatest(['other.high# - own.low#', 'own.high# - other.low#']), 'own') ~ ' <= ' ~ d %}
{% set place = engine.least([engine.greatest(['c#' ~ (' * w#' if weighted else '') ~ ' / ' ~ call.grid.side | literal, '-1e12']), '1e12']) %}
{% set members = 'count(*) FILTER (WHERE in_baseline)' %}
{% set own = 0 if reference else 1 %}
{% set others = 'baseline_rows - ' ~ own %}
{% call engine.stored('gridded_points', 'Cells so small that any two points in adjacent ones are within d.') %}
    SELECT *, {{ each(engine.key('CAST(floor(' ~ place ~ ') AS BIGINT)') ~ ' AS i#', axes) }} FROM located_points
{% endcall %}
{% call engine.stored('cell_counts', "Each cell's rows, their box, and its block of cells.") %}
    SELECT row_number() OVER () AS cell_id, subspace, {{ cell }}, {{ each(engine.key('CAST(floor(CAST(i# AS ' ~ engine.double ~ ') / ' ~ call.grid.cells_a_block ~ ') AS BIGINT)') ~ ' AS block#', axes) }},
        {{ each('min(c#) AS low#, max(c#) AS high#' ~ (', min(w#) AS w#' if weighted else ''), axes) }}, count(*) FILTER (WHERE is_query) AS judged_rows, {{ members }} AS members,
        CAST(sum({{ members }}) OVER (PARTITION BY subspace) AS BIGINT) AS baseline_rows FROM gridded_points GROUP BY subspace, {{ cell }}
{% endcall %}
{% call engine.stored('sparse_cells', 'Those that may hold an outlier.') %}
    SELECT * FROM cell_counts AS own WHERE judged_rows > 0
    {%- if call.judges_rows and not call.all_rows %} AND ({{ rule.is_outlier('members - ' ~ own, others) }}
        OR NOT {{ surely_near | replace('other.', 'own.') }})
    {%- endif %}

{% endcall %}
{% call engine.stored('adjacent_blocks', 'No two points are within d unless their blocks are adjacent.') %}
    SELECT sparse_cells.*, {{ each('block# + steps#.step AS next#', axes) }} FROM sparse_cells {{ each('CROSS JOIN (SELECT -1 AS step UNION ALL VALUES (0), (1)) AS steps#', axes, ' ') }}
{% endcall %}
{% call engine.stored('cell_neighbours', 'The cells that may be within d, and whether they surely are.') %}
    SELECT own.cell_id, other.cell_id AS other_id, other.members, {{ surely_near }} AS surely_near
    FROM adjacent_blocks AS own JOIN cell_counts AS other ON other.subspace = own.subspace AND {{ each('other.block# = own.next#', axes, ' AND ') }}
    WHERE {{ metrics.of_gaps(engine.greatest(['other.low# - own.high#', 'own.low# - other.high#', 0]), 'own') }} <= {{ d }}
{% endcall %}
{% call engine.stored('cell_bounds', 'How many rows are surely near a cell, and how many may be.') %}
    SELECT cell_id, CAST(sum(CASE WHEN surely_near THEN members ELSE 0 END) AS BIGINT) AS surely, CAST(sum(members) AS BIGINT) AS possibly FROM cell_neighbours GROUP BY cell_id
{% endcall %}
