-- "UNION ALL ... WHERE 0" adds no row to a step. It only has SQLite index the step for joins.
WITH source AS MATERIALIZED (  -- The table, read once.
    SELECT * FROM "t"
), points AS MATERIALIZED (  -- The chosen columns, as numbers.
    SELECT +row_number() OVER () AS row_id,
        CASE WHEN +source."x" <= 9e999 OR CAST(source."x" AS REAL) = source."x" THEN CAST(source."x" AS REAL) WHEN trim(source."x") <> ''
            THEN json_extract('{}', 'sql_outliers: ' || 'Column "x" holds ' || quote(source."x") || ', which is not a number.') END AS x1,
        CASE WHEN +source."y" <= 9e999 OR CAST(source."y" AS REAL) = source."y" THEN CAST(source."y" AS REAL) WHEN trim(source."y") <> ''
            THEN json_extract('{}', 'sql_outliers: ' || 'Column "y" holds ' || quote(source."y") || ', which is not a number.') END AS x2 FROM source UNION ALL SELECT * FROM points WHERE 0
), finite_points AS (  -- A row that holds Infinity needs no search. The others say which columns they have.
    SELECT *, NOT (x1 IS NULL) AS has1, NOT (x2 IS NULL) AS has2 FROM points WHERE NOT ((abs(x1) IS 9e999) OR (abs(x2) IS 9e999))
), patterns AS (  -- The patterns of missing values.
    SELECT has1, has2, count(*) OVER () AS pattern_count,
        1e0 * count(*) * sum(count(*)) OVER () AS pairs
    FROM finite_points WHERE has1 OR has2 GROUP BY has1, has2
), subspaces AS MATERIALIZED (  -- A row is judged on the columns that it has, so each pattern gets a number.
    SELECT has1, has2, CASE WHEN pattern_count > 5000
            THEN json_extract('{}', 'sql_outliers: ' || 'The rows have over 5,000 different patterns of missing values, and each is judged by itself. Leave out the columns with the most gaps, or keep only the complete rows in a CTE or view.')
        WHEN sum(pairs) OVER () > 10000000000
            THEN json_extract('{}', 'sql_outliers: ' || 'nested_loop takes every pair of rows in a group, and the limit is 10,000,000,000 pairs (100,000 rows). Register the functions and leave algorithm out, or use smaller groups.')
        ELSE row_number() OVER () END AS subspace FROM patterns UNION ALL SELECT * FROM subspaces WHERE 0
), located_points AS MATERIALIZED (  -- Each row, in every subspace whose columns it has.
    SELECT subspace, row_id, true AS in_baseline, subspaces.has1 = finite_points.has1 AND subspaces.has2 = finite_points.has2 AS is_query,
        CASE WHEN subspaces.has1 THEN x1 ELSE 0e0 END AS c1, CASE WHEN subspaces.has2 THEN x2 ELSE 0e0 END AS c2
    FROM finite_points JOIN subspaces ON subspaces.has1 <= finite_points.has1 AND subspaces.has2 <= finite_points.has2 UNION ALL SELECT * FROM located_points WHERE 0
), baseline AS NOT MATERIALIZED (  -- The rows to judge by.
    SELECT * FROM located_points WHERE in_baseline
), queries AS MATERIALIZED (  -- The rows to judge, with how many others there are.
    SELECT *, baseline_rows - CAST(in_baseline AS INTEGER) AS others FROM located_points
    JOIN (SELECT subspace, count(*) FILTER (WHERE in_baseline) AS baseline_rows FROM located_points GROUP BY subspace) AS sizes USING (subspace) WHERE is_query UNION ALL SELECT * FROM queries WHERE 0
), judged_queries AS (  -- Those that have k others.
    SELECT * FROM queries WHERE others >= 5
), neighbour_distances AS MATERIALIZED (  -- Each is joined to every other row, for the distance to its nearest.
    SELECT row_id, (SELECT max(distance) FROM (
        SELECT sqrt((baseline.c1 - queries.c1) * (baseline.c1 - queries.c1) + (baseline.c2 - queries.c2) * (baseline.c2 - queries.c2)) AS distance
        FROM baseline AS baseline WHERE baseline.subspace = queries.subspace AND baseline.row_id <> queries.row_id ORDER BY distance ASC LIMIT 5
    ) AS nearest) AS distance FROM judged_queries AS queries UNION ALL SELECT * FROM neighbour_distances WHERE 0
), measures AS (  -- That is its score.
    SELECT row_id, CAST(NULL AS BIGINT) AS detail, distance AS score FROM neighbour_distances
), scores AS MATERIALIZED (  -- NULL where a row cannot be judged.
    SELECT points.*, baseline_rows, detail, CASE WHEN (abs(x1) IS 9e999) OR (abs(x2) IS 9e999) THEN 9e999 ELSE score END AS score
    FROM points LEFT JOIN queries USING (row_id) LEFT JOIN measures USING (row_id) UNION ALL SELECT * FROM scores WHERE 0
), tally AS MATERIALIZED (  -- It is an error if no row could be judged.
    SELECT count(score) AS judged, count(*) - count(score) AS unjudged, CASE WHEN count(score) = 0 THEN
        (SELECT 'No row could be judged: ' || CASE WHEN (x1 IS NULL) AND (x2 IS NULL) THEN 'every chosen column is missing' ELSE
            'k = 5 needs 6 rows, but the source has only ' || baseline_rows || CASE baseline_rows WHEN 1 THEN ' row' ELSE ' rows' END || ' to judge by. Lower k' END || '.'
        FROM scores WHERE score IS NULL ORDER BY coalesce(baseline_rows, -1) DESC LIMIT 1)
    END AS problem FROM scores UNION ALL SELECT * FROM tally WHERE 0
), verdicts AS MATERIALIZED (  -- The top n, with any ties, unless those at rank n hold over half of their group.
    SELECT scores.*, CASE WHEN score IS NOT NULL THEN (abs(score) IS 9e999) OR coalesce(score > 0 AND rank() OVER (ORDER BY score DESC NULLS LAST) <= 10
        AND NOT (count(*) OVER (ORDER BY score DESC NULLS LAST) >= 10 AND count(*) OVER (PARTITION BY score) > 1
            AND 2 * count(*) OVER (PARTITION BY score) > count(score) OVER ()), false) END AS is_outlier
    FROM scores UNION ALL SELECT * FROM verdicts WHERE 0
), flagged AS MATERIALIZED (  -- Only the outliers are explained.
    SELECT * FROM queries WHERE row_id IN (SELECT row_id FROM verdicts WHERE is_outlier) UNION ALL SELECT * FROM flagged WHERE 0
), radii AS MATERIALIZED (  -- How far the rows that explain an outlier reach.
    SELECT row_id, (SELECT max(distance) FROM (
        SELECT sqrt((baseline.c1 - queries.c1) * (baseline.c1 - queries.c1) + (baseline.c2 - queries.c2) * (baseline.c2 - queries.c2)) AS distance
        FROM baseline AS baseline WHERE baseline.subspace = queries.subspace AND baseline.row_id <> queries.row_id ORDER BY distance ASC LIMIT 5
    ) AS nearest) AS distance FROM flagged AS queries UNION ALL SELECT * FROM radii WHERE 0
), bounded AS MATERIALIZED (  -- Each outlier with that radius.
    SELECT * FROM flagged JOIN radii USING (row_id) UNION ALL SELECT * FROM bounded WHERE 0
), nearest_rows AS (  -- The rows within it.
    SELECT queries.row_id, baseline.c1, baseline.c2 FROM bounded AS queries JOIN baseline AS baseline ON baseline.subspace = queries.subspace AND baseline.row_id <> queries.row_id
    WHERE sqrt((baseline.c1 - queries.c1) * (baseline.c1 - queries.c1) + (baseline.c2 - queries.c2) * (baseline.c2 - queries.c2)) <= queries.distance
), medians AS MATERIALIZED (  -- Their median is what was expected.
    SELECT row_id, sum(c1 * (1 - abs(place1 - 1 - (size - 1) * 0.5e0))) FILTER (WHERE 1 - abs(place1 - 1 - (size - 1) * 0.5e0) > 0) AS median1, sum(c2 * (1 - abs(place2 - 1 - (size - 1) * 0.5e0))) FILTER (WHERE 1 - abs(place2 - 1 - (size - 1) * 0.5e0) > 0) AS median2
    FROM (SELECT *, count(*) OVER (PARTITION BY row_id) AS size,
        row_number() OVER (PARTITION BY row_id ORDER BY c1 ASC) AS place1, row_number() OVER (PARTITION BY row_id ORDER BY c2 ASC) AS place2 FROM nearest_rows) GROUP BY row_id UNION ALL SELECT * FROM medians WHERE 0
), expectations AS MATERIALIZED (  -- Each row beside what its neighbours hold.
    SELECT verdicts.*, median1 AS normal1, median2 AS normal2 FROM verdicts LEFT JOIN medians USING (row_id) WHERE is_outlier UNION ALL SELECT * FROM expectations WHERE 0
), gaps AS (  -- How far off each value is.
    SELECT *, CASE WHEN (abs(x1) IS 9e999) THEN 9e999 WHEN (x1 IS NULL) OR normal1 IS NULL THEN -1 ELSE abs(x1 - normal1) END AS gap1,
        CASE WHEN (abs(x2) IS 9e999) THEN 9e999 WHEN (x2 IS NULL) OR normal2 IS NULL THEN -1 ELSE abs(x2 - normal2) END AS gap2 FROM expectations LIMIT -1 OFFSET 0
), blamed AS MATERIALIZED (  -- The farthest is blamed.
    SELECT *, CASE blame WHEN 1 THEN x1 WHEN 2 THEN x2 END AS value, CASE blame WHEN 1 THEN normal1 WHEN 2 THEN normal2 END AS expected
    FROM (SELECT *, CASE max(gap1, gap2, 0) WHEN gap1 THEN 1 WHEN gap2 THEN 2 END AS blame FROM gaps LIMIT -1 OFFSET 0) AS widest_gaps UNION ALL SELECT * FROM blamed WHERE 0
), worded AS (  -- A stored value has ten digits, and the others about four.
    SELECT *, CASE WHEN is_outlier AND abs(value) < 9e999 THEN replace(printf('%.15g', 0 + CASE WHEN abs(value) < 1e-15 THEN value ELSE round(value, CAST(min(max(3 - floor(log10(min(abs(value), abs(min(abs(value) / 1e6, coalesce(abs(value - expected), 1e9))), 1e9) + 1e-300)), 0), 300) AS INTEGER)) END), '.0e', 'e') END AS value_text,
        CASE WHEN is_outlier AND abs(value) < 9e999 THEN replace(printf('%.15g', 0 + CASE WHEN abs(expected) < 1e-15 THEN expected ELSE round(expected, CAST(min(max(3 - floor(log10(min(abs(expected), abs(value - expected), 1e9) + 1e-300)), 0), 300) AS INTEGER)) END), '.0e', 'e') END AS expected_text,
        CASE WHEN is_outlier AND abs(score) < 9e999 THEN replace(printf('%.15g', 0 + CASE WHEN abs(score) < 1e-15 THEN score ELSE round(score, CAST(min(max(3 - floor(log10(min(abs(score), 1e9) + 1e-300)), 0), 300) AS INTEGER)) END), '.0e', 'e') ELSE 'Infinity' END AS score_text FROM blamed
), findings AS MATERIALIZED (  -- What the result says of each row.
    SELECT row_id AS _outlier_key, is_outlier, score AS outlier_score, rank() OVER (ORDER BY score DESC NULLS LAST) AS outlier_rank,
        CASE blame WHEN 1 THEN 'x' WHEN 2 THEN 'y' END AS outlier_column, expected AS outlier_expected,
        CAST(NULL AS REAL) AS outlier_low, CAST(NULL AS REAL) AS outlier_high,
        CASE WHEN (abs(value) IS 9e999) THEN CASE blame WHEN 1 THEN 'x' WHEN 2 THEN 'y' END || ' is ' || CASE WHEN value > 0 THEN 'Infinity' ELSE '-Infinity' END
            ELSE CASE WHEN value <> expected THEN CASE blame WHEN 1 THEN 'x' WHEN 2 THEN 'y' END || ' ' || value_text || ', expected about ' || expected_text || '; ' ELSE '' END
                || score_text || ' from its 5th nearest neighbour' END AS outlier_reason
    FROM worded UNION ALL SELECT * FROM findings WHERE 0
), found AS MATERIALIZED (  -- A key could not be dropped again, so the stored rows are found by their values.
    SELECT * FROM findings CROSS JOIN points ON row_id = _outlier_key GROUP BY x1, x2 UNION ALL SELECT * FROM found WHERE 0
)
SELECT source.*, found.is_outlier, found.outlier_score, found.outlier_rank, found.outlier_column,
    found.outlier_expected, found.outlier_low, found.outlier_high, found.outlier_reason
FROM source CROSS JOIN found ON found.x1 IS CAST(nullif(trim(source."x") <> '', 0) * source."x" AS REAL) AND found.x2 IS CAST(nullif(trim(source."y") <> '', 0) * source."y" AS REAL)
ORDER BY found.outlier_score DESC LIMIT (SELECT CASE WHEN problem IS NULL THEN -1 ELSE json_extract('{}', 'sql_outliers: ' || problem) END FROM tally)
