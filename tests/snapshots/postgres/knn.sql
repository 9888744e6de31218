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
        WHEN sum(pairs) OVER () > 10000000000
            THEN concat('nested_loop takes every pair of rows in a group, and the limit is 10,000,000,000 pairs (100,000 rows). Register the functions and leave algorithm out, or use smaller groups.')::boolean::integer::BIGINT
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
), judged_queries AS (  -- Those that have k others.
    SELECT * FROM queries WHERE others >= 5
), neighbour_distances AS MATERIALIZED (SELECT * FROM (  -- Each is joined to every other row, for the distance to its nearest.
    SELECT row_id, (SELECT max(distance) FROM (
        SELECT sqrt((baseline.c1 - queries.c1) * (baseline.c1 - queries.c1) + (baseline.c2 - queries.c2) * (baseline.c2 - queries.c2)) AS distance
        FROM baseline AS baseline WHERE baseline.subspace = queries.subspace AND baseline.row_id <> queries.row_id ORDER BY distance ASC LIMIT 5
    ) AS nearest) AS distance FROM judged_queries AS queries) AS step FULL JOIN no_rows ON false
), measures AS (  -- That is its score.
    SELECT row_id, CAST(NULL AS BIGINT) AS detail, distance AS score FROM neighbour_distances
), scores AS MATERIALIZED (SELECT * FROM (  -- NULL where a row cannot be judged.
    SELECT points.*, baseline_rows, detail, CASE WHEN (abs(x1) = 'Infinity'::float8) OR (abs(x2) = 'Infinity'::float8) THEN 'Infinity'::float8 ELSE score END AS score
    FROM points LEFT JOIN queries USING (row_id) LEFT JOIN measures USING (row_id)) AS step FULL JOIN no_rows ON false
), tally AS MATERIALIZED (SELECT * FROM (  -- It is an error if no row could be judged.
    SELECT count(score) AS judged, count(*) - count(score) AS unjudged, CASE WHEN count(score) = 0 THEN
        (SELECT 'No row could be judged: ' || CASE WHEN (x1 = 'NaN') AND (x2 = 'NaN') THEN 'every chosen column is missing' ELSE
            'k = 5 needs 6 rows, but the source has only ' || baseline_rows || CASE baseline_rows WHEN 1 THEN ' row' ELSE ' rows' END || ' to judge by. Lower k' END || '.'
        FROM scores WHERE score IS NULL ORDER BY coalesce(baseline_rows, -1) DESC LIMIT 1)
    END AS problem FROM scores) AS step FULL JOIN no_rows ON false
), verdicts AS MATERIALIZED (SELECT * FROM (  -- The top n, with any ties, unless those at rank n hold over half of their group.
    SELECT scores.*, CASE WHEN score IS NOT NULL THEN (abs(score) = 'Infinity'::float8) OR coalesce(score > 0 AND rank() OVER (ORDER BY score DESC NULLS LAST) <= 10
        AND NOT (count(*) OVER (ORDER BY score DESC NULLS LAST) >= 10 AND count(*) OVER (PARTITION BY score) > 1
            AND 2 * count(*) OVER (PARTITION BY score) > count(score) OVER ()), false) END AS is_outlier
    FROM scores) AS step FULL JOIN no_rows ON false
), flagged AS MATERIALIZED (SELECT * FROM (  -- Only the outliers are explained.
    SELECT * FROM queries WHERE row_id IN (SELECT row_id FROM verdicts WHERE is_outlier)) AS step FULL JOIN no_rows ON false
), radii AS MATERIALIZED (SELECT * FROM (  -- How far the rows that explain an outlier reach.
    SELECT row_id, (SELECT max(distance) FROM (
        SELECT sqrt((baseline.c1 - queries.c1) * (baseline.c1 - queries.c1) + (baseline.c2 - queries.c2) * (baseline.c2 - queries.c2)) AS distance
        FROM baseline AS baseline WHERE baseline.subspace = queries.subspace AND baseline.row_id <> queries.row_id ORDER BY distance ASC LIMIT 5
    ) AS nearest) AS distance FROM flagged AS queries) AS step FULL JOIN no_rows ON false
), bounded AS MATERIALIZED (SELECT * FROM (  -- Each outlier with that radius.
    SELECT * FROM flagged JOIN radii USING (row_id)) AS step FULL JOIN no_rows ON false
), nearest_rows AS (  -- The rows within it.
    SELECT queries.row_id, baseline.c1, baseline.c2 FROM bounded AS queries JOIN baseline AS baseline ON baseline.subspace = queries.subspace AND baseline.row_id <> queries.row_id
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
                || score_text || ' from its 5th nearest neighbour' END AS outlier_reason
    FROM worded) AS step FULL JOIN no_rows ON false
)
SELECT (source._outlier_row).*, found.is_outlier, found.outlier_score, found.outlier_rank, found.outlier_column,
    found.outlier_expected, found.outlier_low, found.outlier_high, found.outlier_reason
FROM source JOIN findings AS found USING (_outlier_key)
ORDER BY found.outlier_score DESC, source._outlier_key ASC
LIMIT (SELECT CASE WHEN problem IS NULL THEN NULL ELSE concat(problem)::boolean::integer::BIGINT END FROM tally)
