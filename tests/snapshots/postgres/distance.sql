-- Run SET jit = off first, to save seconds.
WITH no_rows AS NOT MATERIALIZED (  -- Adding these to a step changes only the planner's guess at its size.
    SELECT FROM generate_series(1, (SELECT 0))
), source AS MATERIALIZED (SELECT * FROM (  -- The table, read once, with a number for each row.
    SELECT row_number() OVER () AS _outlier_key, _outlier_row FROM "t" AS _outlier_row) AS step FULL JOIN no_rows ON false
), points AS MATERIALIZED (SELECT * FROM (  -- The chosen columns, as numbers.
    SELECT _outlier_key AS row_id,
        coalesce((source._outlier_row)."x"::float8, 'NaN') AS x1,
        coalesce((source._outlier_row)."y"::float8, 'NaN') AS x2 FROM source) AS step FULL JOIN no_rows ON false
), finite_points AS (  -- A row that holds Infinity needs no search. The others say which columns they have.
    SELECT *, NOT (x1 = 'NaN') AS has1, NOT (x2 = 'NaN') AS has2 FROM points WHERE NOT ((abs(x1) = 'Infinity'::float8) OR (abs(x2) = 'Infinity'::float8))
), patterns AS (  -- The patterns of missing values.
    SELECT has1, has2, count(*) OVER () AS pattern_count,
        1e0 * count(*) * sum(count(*)) OVER () AS pairs
    FROM finite_points WHERE has1 OR has2 GROUP BY has1, has2
), subspaces AS MATERIALIZED (SELECT * FROM (  -- A row is judged on the columns that it has, so each pattern gets a number.
    SELECT has1, has2, CASE WHEN pattern_count > 5000
            THEN concat('The rows have over 5,000 different patterns of missing values, and each is judged by itself. Leave out the columns with the most gaps, or keep only the complete rows in a CTE or view.')::boolean::integer::BIGINT
        ELSE row_number() OVER () END AS subspace FROM patterns) AS step FULL JOIN no_rows ON false
), located_points AS MATERIALIZED (SELECT * FROM (  -- Each row, in every subspace whose columns it has.
    SELECT subspace, row_id, true AS in_baseline, subspaces.has1 = finite_points.has1 AND subspaces.has2 = finite_points.has2 AS is_query,
        CASE WHEN subspaces.has1 THEN x1 ELSE 0e0 END AS c1, CASE WHEN subspaces.has2 THEN x2 ELSE 0e0 END AS c2
    FROM finite_points JOIN subspaces ON subspaces.has1 <= finite_points.has1 AND subspaces.has2 <= finite_points.has2) AS step FULL JOIN no_rows ON false
), baseline AS NOT MATERIALIZED (  -- The rows to judge by.
    SELECT * FROM located_points WHERE in_baseline
), queries AS MATERIALIZED (SELECT * FROM (  -- The rows to judge, with how many others there are.
    SELECT *, baseline_rows - CAST(in_baseline AS INTEGER) AS others FROM located_points
    JOIN (SELECT subspace, count(*) FILTER (WHERE in_baseline) AS baseline_rows FROM located_points GROUP BY subspace) AS sizes USING (subspace) WHERE is_query) AS step FULL JOIN no_rows ON false
), gridded_points AS MATERIALIZED (SELECT * FROM (  -- Cells so small that any two points in adjacent ones are within d.
    SELECT *, CAST(floor(least(greatest(c1 / 0.7071067811865475e0, -1e12), 1e12)) AS BIGINT) AS i1, CAST(floor(least(greatest(c2 / 0.7071067811865475e0, -1e12), 1e12)) AS BIGINT) AS i2 FROM located_points) AS step FULL JOIN no_rows ON false
), cell_counts AS MATERIALIZED (SELECT * FROM (  -- Each cell's rows, their box, and its block of cells.
    SELECT row_number() OVER () AS cell_id, subspace, i1, i2, CAST(floor(CAST(i1 AS float8) / 3) AS BIGINT) AS block1, CAST(floor(CAST(i2 AS float8) / 3) AS BIGINT) AS block2,
        min(c1) AS low1, max(c1) AS high1, min(c2) AS low2, max(c2) AS high2, count(*) FILTER (WHERE is_query) AS judged_rows, count(*) FILTER (WHERE in_baseline) AS members,
        CAST(sum(count(*) FILTER (WHERE in_baseline)) OVER (PARTITION BY subspace) AS BIGINT) AS baseline_rows FROM gridded_points GROUP BY subspace, i1, i2) AS step FULL JOIN no_rows ON false
), sparse_cells AS MATERIALIZED (SELECT * FROM (  -- Those that may hold an outlier.
    SELECT * FROM cell_counts AS own WHERE judged_rows > 0 AND (members - 1 <= 3
        OR NOT sqrt((greatest(own.high1 - own.low1, own.high1 - own.low1)) * (greatest(own.high1 - own.low1, own.high1 - own.low1)) + (greatest(own.high2 - own.low2, own.high2 - own.low2)) * (greatest(own.high2 - own.low2, own.high2 - own.low2))) <= 2.0e0)) AS step FULL JOIN no_rows ON false
), adjacent_blocks AS MATERIALIZED (SELECT * FROM (  -- No two points are within d unless their blocks are adjacent.
    SELECT sparse_cells.*, block1 + steps1.step AS next1, block2 + steps2.step AS next2 FROM sparse_cells CROSS JOIN (SELECT -1 AS step UNION ALL VALUES (0), (1)) AS steps1 CROSS JOIN (SELECT -1 AS step UNION ALL VALUES (0), (1)) AS steps2) AS step FULL JOIN no_rows ON false
), cell_neighbours AS MATERIALIZED (SELECT * FROM (  -- The cells that may be within d, and whether they surely are.
    SELECT own.cell_id, other.cell_id AS other_id, other.members, sqrt((greatest(other.high1 - own.low1, own.high1 - other.low1)) * (greatest(other.high1 - own.low1, own.high1 - other.low1)) + (greatest(other.high2 - own.low2, own.high2 - other.low2)) * (greatest(other.high2 - own.low2, own.high2 - other.low2))) <= 2.0e0 AS surely_near
    FROM adjacent_blocks AS own JOIN cell_counts AS other ON other.subspace = own.subspace AND other.block1 = own.next1 AND other.block2 = own.next2
    WHERE sqrt((greatest(other.low1 - own.high1, own.low1 - other.high1, 0)) * (greatest(other.low1 - own.high1, own.low1 - other.high1, 0)) + (greatest(other.low2 - own.high2, own.low2 - other.high2, 0)) * (greatest(other.low2 - own.high2, own.low2 - other.high2, 0))) <= 2.0e0) AS step FULL JOIN no_rows ON false
), cell_bounds AS MATERIALIZED (SELECT * FROM (  -- How many rows are surely near a cell, and how many may be.
    SELECT cell_id, CAST(sum(CASE WHEN surely_near THEN members ELSE 0 END) AS BIGINT) AS surely, CAST(sum(members) AS BIGINT) AS possibly FROM cell_neighbours GROUP BY cell_id) AS step FULL JOIN no_rows ON false
), cell_points AS MATERIALIZED (SELECT * FROM (  -- Each row with its cell.
    SELECT gridded_points.*, cell_id, baseline_rows FROM gridded_points JOIN cell_counts USING (subspace, i1, i2)) AS step FULL JOIN no_rows ON false
), open_points AS MATERIALIZED (SELECT * FROM (  -- The rows that those bounds do not clear.
    SELECT cell_points.*, surely FROM cell_points JOIN cell_bounds USING (cell_id) WHERE is_query AND surely - CAST(in_baseline AS INTEGER) <= 3) AS step FULL JOIN no_rows ON false
), comparisons AS MATERIALIZED (SELECT * FROM (  -- They are compared with the rows of the cells that are in doubt.
    SELECT queries.row_id, count(*) AS compared FROM open_points AS queries JOIN cell_neighbours ON cell_neighbours.cell_id = queries.cell_id AND NOT surely_near
    JOIN cell_points AS baseline ON baseline.cell_id = other_id AND baseline.in_baseline
    WHERE sqrt((baseline.c1 - queries.c1) * (baseline.c1 - queries.c1) + (baseline.c2 - queries.c2) * (baseline.c2 - queries.c2)) <= 2.0e0 GROUP BY queries.row_id) AS step FULL JOIN no_rows ON false
), near_counts AS MATERIALIZED (SELECT * FROM (  -- How many other rows are within d.
    SELECT row_id, surely + coalesce(compared, 0) - CAST(in_baseline AS INTEGER) AS near FROM open_points LEFT JOIN comparisons USING (row_id)) AS step FULL JOIN no_rows ON false
), measures AS MATERIALIZED (SELECT * FROM (  -- The score is the share of the rows that are farther.
    SELECT row_id, near AS detail, coalesce(CAST(others - near AS float8) / baseline_rows, 0e0) AS score
    FROM queries LEFT JOIN near_counts USING (row_id) WHERE baseline_rows > 0 AND 0 <= 3) AS step FULL JOIN no_rows ON false
), scores AS MATERIALIZED (SELECT * FROM (  -- NULL where a row cannot be judged.
    SELECT points.*, baseline_rows, detail, CASE WHEN (abs(x1) = 'Infinity'::float8) OR (abs(x2) = 'Infinity'::float8) THEN 'Infinity'::float8 ELSE score END AS score
    FROM points LEFT JOIN queries USING (row_id) LEFT JOIN measures USING (row_id)) AS step FULL JOIN no_rows ON false
), tally AS MATERIALIZED (SELECT * FROM (  -- It is an error if no row could be judged.
    SELECT count(score) AS judged, count(*) - count(score) AS unjudged, CASE WHEN count(score) = 0 THEN
        (SELECT 'No row could be judged: ' || CASE WHEN (x1 = 'NaN') AND (x2 = 'NaN') THEN 'every chosen column is missing' ELSE
            'k = 3 needs more rows, but the source has only ' || baseline_rows || CASE baseline_rows WHEN 1 THEN ' row' ELSE ' rows' END || ' to judge by. Lower k' END || '.'
        FROM scores WHERE score IS NULL ORDER BY coalesce(baseline_rows, -1) DESC LIMIT 1)
    END AS problem FROM scores) AS step FULL JOIN no_rows ON false
), verdicts AS MATERIALIZED (SELECT * FROM (  -- Which rows are outliers.
    SELECT scores.*, CASE WHEN score IS NOT NULL THEN (abs(score) = 'Infinity'::float8) OR coalesce(detail <= 3, false) END AS is_outlier
    FROM scores) AS step FULL JOIN no_rows ON false
), flagged AS MATERIALIZED (SELECT * FROM (  -- Only the outliers are explained.
    SELECT * FROM queries WHERE row_id IN (SELECT row_id FROM verdicts WHERE is_outlier)) AS step FULL JOIN no_rows ON false
), slab_points AS (  -- Their nearest rows may lie beyond d, so the rows are cut into slabs,
    SELECT *, CAST(sqrt(count(*) OVER (PARTITION BY subspace)) / 2 + 16 AS BIGINT) AS size, row_number() OVER (PARTITION BY subspace ORDER BY c1 ASC) AS place FROM baseline
), region_points AS MATERIALIZED (SELECT * FROM (  -- and those into regions of about √N / 2 rows,
    SELECT subspace, row_id, c1, c2, (place) / (CAST(2 * size * sqrt(size) AS BIGINT)) * 1000000
        + (row_number() OVER (PARTITION BY subspace, (place) / (CAST(2 * size * sqrt(size) AS BIGINT)) ORDER BY c2 ASC)) / (size) AS region FROM slab_points) AS step FULL JOIN no_rows ON false
), regions AS MATERIALIZED (SELECT * FROM (  -- each with its box.
    SELECT subspace, region, count(*) AS members, min(c1) AS low1, max(c1) AS high1, min(c2) AS low2, max(c2) AS high2 FROM region_points GROUP BY subspace, region) AS step FULL JOIN no_rows ON false
), reaches AS MATERIALIZED (SELECT * FROM (  -- A region with enough rows has them all within its farthest corner.
    SELECT row_id, min(sqrt((greatest(high1 - queries.c1, queries.c1 - low1)) * (greatest(high1 - queries.c1, queries.c1 - low1)) + (greatest(high2 - queries.c2, queries.c2 - low2)) * (greatest(high2 - queries.c2, queries.c2 - low2))))
        FILTER (WHERE members > 5) AS reach FROM flagged AS queries JOIN regions USING (subspace) GROUP BY row_id) AS step FULL JOIN no_rows ON false
), seekers AS MATERIALIZED (SELECT * FROM (  -- No region beyond that can matter.
    SELECT queries.*, region FROM flagged AS queries JOIN reaches USING (row_id) JOIN regions USING (subspace)
    WHERE sqrt((greatest(low1 - queries.c1, queries.c1 - high1, 0)) * (greatest(low1 - queries.c1, queries.c1 - high1, 0)) + (greatest(low2 - queries.c2, queries.c2 - high2, 0)) * (greatest(low2 - queries.c2, queries.c2 - high2, 0))) <= coalesce(reach, 'Infinity'::float8)) AS step FULL JOIN no_rows ON false
), radii AS MATERIALIZED (SELECT * FROM (  -- How far the rows that explain an outlier reach.
    SELECT row_id, max(distance) AS distance FROM (SELECT *, row_number() OVER (PARTITION BY row_id ORDER BY distance ASC) AS place FROM (
        SELECT queries.row_id, sqrt((baseline.c1 - queries.c1) * (baseline.c1 - queries.c1) + (baseline.c2 - queries.c2) * (baseline.c2 - queries.c2)) AS distance
        FROM seekers AS queries JOIN region_points AS baseline ON baseline.subspace = queries.subspace AND baseline.row_id <> queries.row_id AND baseline.region = queries.region
    ) AS pairs) AS ranked_pairs WHERE place <= 5 GROUP BY row_id) AS step FULL JOIN no_rows ON false
), bounded AS MATERIALIZED (SELECT * FROM (  -- Each outlier with that radius.
    SELECT * FROM seekers JOIN radii USING (row_id)) AS step FULL JOIN no_rows ON false
), nearest_rows AS (  -- The rows within it.
    SELECT queries.row_id, baseline.c1, baseline.c2 FROM bounded AS queries JOIN region_points AS baseline ON baseline.subspace = queries.subspace AND baseline.row_id <> queries.row_id AND baseline.region = queries.region
    WHERE sqrt((baseline.c1 - queries.c1) * (baseline.c1 - queries.c1) + (baseline.c2 - queries.c2) * (baseline.c2 - queries.c2)) <= queries.distance
), medians AS MATERIALIZED (SELECT * FROM (  -- Their median is what was expected.
    SELECT row_id, percentile_cont(0.5) WITHIN GROUP (ORDER BY c1) AS median1, percentile_cont(0.5) WITHIN GROUP (ORDER BY c2) AS median2 FROM nearest_rows GROUP BY row_id) AS step FULL JOIN no_rows ON false
), expectations AS MATERIALIZED (SELECT * FROM (  -- Each row beside what its neighbours hold.
    SELECT verdicts.*, median1 AS normal1, median2 AS normal2 FROM verdicts LEFT JOIN medians USING (row_id) WHERE is_outlier) AS step FULL JOIN no_rows ON false
), gaps AS (  -- How far off each value is.
    SELECT *, CASE WHEN (abs(x1) = 'Infinity'::float8) THEN 'Infinity'::float8 WHEN (x1 = 'NaN') OR normal1 IS NULL THEN -1 ELSE abs(x1 - normal1) END AS gap1,
        CASE WHEN (abs(x2) = 'Infinity'::float8) THEN 'Infinity'::float8 WHEN (x2 = 'NaN') OR normal2 IS NULL THEN -1 ELSE abs(x2 - normal2) END AS gap2 FROM expectations
), blamed AS MATERIALIZED (SELECT * FROM (  -- The farthest is blamed.
    SELECT *, CASE blame WHEN 1 THEN x1 WHEN 2 THEN x2 END AS value, CASE blame WHEN 1 THEN normal1 WHEN 2 THEN normal2 END AS expected
    FROM (SELECT *, CASE greatest(gap1, gap2, 0) WHEN gap1 THEN 1 WHEN gap2 THEN 2 END AS blame FROM gaps) AS widest_gaps) AS step FULL JOIN no_rows ON false
), worded AS (  -- A stored value has ten digits, and the others about four.
    SELECT *, CASE WHEN is_outlier AND abs(value) < 'Infinity'::float8 THEN round(value::numeric, CAST(least(greatest(3 - floor(log10(least(abs(value), abs(least(abs(value) / 1e6, coalesce(abs(value - expected), 1e9))), 1e9) + 1e-300)), 0), 300) AS INTEGER))::float8::text END AS value_text,
        CASE WHEN is_outlier AND abs(value) < 'Infinity'::float8 THEN round(expected::numeric, CAST(least(greatest(3 - floor(log10(least(abs(expected), abs(value - expected), 1e9) + 1e-300)), 0), 300) AS INTEGER))::float8::text END AS expected_text,
        CASE WHEN is_outlier AND abs(score) < 'Infinity'::float8 THEN round(score::numeric, CAST(least(greatest(3 - floor(log10(least(abs(score), 1e9) + 1e-300)), 0), 300) AS INTEGER))::float8::text ELSE 'Infinity' END AS score_text FROM blamed
), findings AS MATERIALIZED (SELECT * FROM (  -- What the result says of each row.
    SELECT row_id AS _outlier_key, is_outlier, score AS outlier_score, rank() OVER (ORDER BY score DESC NULLS LAST) AS outlier_rank,
        CASE blame WHEN 1 THEN 'x' WHEN 2 THEN 'y' END AS outlier_column, expected AS outlier_expected,
        CAST(NULL AS float8) AS outlier_low, CAST(NULL AS float8) AS outlier_high,
        CASE WHEN (abs(value) = 'Infinity'::float8) THEN CASE blame WHEN 1 THEN 'x' WHEN 2 THEN 'y' END || ' is ' || CASE WHEN value > 0 THEN 'Infinity' ELSE '-Infinity' END
            ELSE CASE WHEN value <> expected THEN CASE blame WHEN 1 THEN 'x' WHEN 2 THEN 'y' END || ' ' || value_text || ', expected about ' || expected_text || '; ' ELSE '' END
                || detail || ' of ' || (baseline_rows - 1) || ' other rows within 2' END AS outlier_reason,
        CAST(detail AS BIGINT) AS outlier_near,
        CAST(baseline_rows - 1 - detail AS BIGINT) AS outlier_far
    FROM worded) AS step FULL JOIN no_rows ON false
)
SELECT (source._outlier_row).*, found.is_outlier, found.outlier_score, found.outlier_rank, found.outlier_column,
    found.outlier_expected, found.outlier_low, found.outlier_high, found.outlier_reason, found.outlier_near, found.outlier_far
FROM source JOIN findings AS found USING (_outlier_key)
ORDER BY found.outlier_score DESC, source._outlier_key ASC
LIMIT (SELECT CASE WHEN problem IS NULL THEN NULL ELSE concat(problem)::boolean::integer::BIGINT END FROM tally)
