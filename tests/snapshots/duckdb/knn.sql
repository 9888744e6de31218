WITH
source AS MATERIALIZED (
    SELECT row_number() OVER () AS _outlier_key, * FROM "t"
),
points AS (
    SELECT _outlier_key AS row_id, 
        CASE
        WHEN regexp_full_match(typeof(v1), '\w*INT(EGER)?|DOUBLE|FLOAT|DECIMAL[(0-9,)]*|BOOLEAN|BIGNUM|"NULL"')
            THEN coalesce(TRY_CAST(v1 AS DOUBLE), 'nan')
        WHEN regexp_full_match(typeof(v1), 'DATE|TIMESTAMP\w*')
            THEN coalesce(epoch(TRY_CAST(v1 AS TIMESTAMP)), TRY_CAST(CAST(TRY_CAST(v1 AS TIMESTAMP) AS VARCHAR) AS DOUBLE), CAST('nan' AS DOUBLE))
        WHEN typeof(v1) = 'TIMESTAMP WITH TIME ZONE' THEN coalesce(epoch(TRY_CAST(v1 AS TIMESTAMPTZ)), TRY_CAST(CAST(TRY_CAST(v1 AS TIMESTAMPTZ) AS VARCHAR) AS DOUBLE), CAST('nan' AS DOUBLE))
        WHEN typeof(v1) = 'TIME' THEN coalesce(epoch(TRY_CAST(v1 AS TIME)), TRY_CAST(CAST(TRY_CAST(v1 AS TIME) AS VARCHAR) AS DOUBLE), CAST('nan' AS DOUBLE))
        WHEN typeof(v1) = 'TIME_NS' THEN coalesce(epoch(TRY_CAST(v1 AS TIME_NS)), TRY_CAST(CAST(TRY_CAST(v1 AS TIME_NS) AS VARCHAR) AS DOUBLE), CAST('nan' AS DOUBLE))
        WHEN typeof(v1) = 'TIME WITH TIME ZONE' THEN coalesce(epoch(TRY_CAST(v1 AS TIMETZ)), TRY_CAST(CAST(TRY_CAST(v1 AS TIMETZ) AS VARCHAR) AS DOUBLE), CAST('nan' AS DOUBLE))
        WHEN typeof(v1) = 'INTERVAL' THEN coalesce(epoch(TRY_CAST(v1 AS INTERVAL)), TRY_CAST(CAST(TRY_CAST(v1 AS INTERVAL) AS VARCHAR) AS DOUBLE), CAST('nan' AS DOUBLE))
        ELSE CAST(error('Column "' || 'x' || '" is ' || typeof(v1)
    || ', not a number or a time. ' || if(typeof(v1) LIKE '%]',
        'A list of numbers will do for knn, distance, lof, iforest and mahalanobis, without scale, nested_loop or cells.',
        'Leave it out, or cast it in a CTE or view.')) AS DOUBLE)
    END AS x1,
        CASE
        WHEN regexp_full_match(typeof(v2), '\w*INT(EGER)?|DOUBLE|FLOAT|DECIMAL[(0-9,)]*|BOOLEAN|BIGNUM|"NULL"')
            THEN coalesce(TRY_CAST(v2 AS DOUBLE), 'nan')
        WHEN regexp_full_match(typeof(v2), 'DATE|TIMESTAMP\w*')
            THEN coalesce(epoch(TRY_CAST(v2 AS TIMESTAMP)), TRY_CAST(CAST(TRY_CAST(v2 AS TIMESTAMP) AS VARCHAR) AS DOUBLE), CAST('nan' AS DOUBLE))
        WHEN typeof(v2) = 'TIMESTAMP WITH TIME ZONE' THEN coalesce(epoch(TRY_CAST(v2 AS TIMESTAMPTZ)), TRY_CAST(CAST(TRY_CAST(v2 AS TIMESTAMPTZ) AS VARCHAR) AS DOUBLE), CAST('nan' AS DOUBLE))
        WHEN typeof(v2) = 'TIME' THEN coalesce(epoch(TRY_CAST(v2 AS TIME)), TRY_CAST(CAST(TRY_CAST(v2 AS TIME) AS VARCHAR) AS DOUBLE), CAST('nan' AS DOUBLE))
        WHEN typeof(v2) = 'TIME_NS' THEN coalesce(epoch(TRY_CAST(v2 AS TIME_NS)), TRY_CAST(CAST(TRY_CAST(v2 AS TIME_NS) AS VARCHAR) AS DOUBLE), CAST('nan' AS DOUBLE))
        WHEN typeof(v2) = 'TIME WITH TIME ZONE' THEN coalesce(epoch(TRY_CAST(v2 AS TIMETZ)), TRY_CAST(CAST(TRY_CAST(v2 AS TIMETZ) AS VARCHAR) AS DOUBLE), CAST('nan' AS DOUBLE))
        WHEN typeof(v2) = 'INTERVAL' THEN coalesce(epoch(TRY_CAST(v2 AS INTERVAL)), TRY_CAST(CAST(TRY_CAST(v2 AS INTERVAL) AS VARCHAR) AS DOUBLE), CAST('nan' AS DOUBLE))
        ELSE CAST(error('Column "' || 'y' || '" is ' || typeof(v2)
    || ', not a number or a time. ' || if(typeof(v2) LIKE '%]',
        'A list of numbers will do for knn, distance, lof, iforest and mahalanobis, without scale, nested_loop or cells.',
        'Leave it out, or cast it in a CTE or view.')) AS DOUBLE)
    END AS x2
    FROM (SELECT _outlier_key, "x" AS v1, "y" AS v2 FROM source) AS chosen
),
finite_points AS (
    SELECT * FROM points WHERE NOT (isinf(x1) OR isinf(x2))
),
patterns AS (
    SELECT *, count(*) OVER () AS pattern_count, sum(offered) OVER () AS group_rows
    FROM (
        SELECT has1, has2, count(*) AS asking,
            count(*) AS offered
        FROM (SELECT *, NOT isnan(x1) AS has1, NOT isnan(x2) AS has2 FROM finite_points) AS marked_points
        GROUP BY has1, has2
    ) AS counted_patterns
    WHERE has1 OR has2
),
layers AS MATERIALIZED (
    SELECT CASE
            WHEN pattern_count > 5000
                THEN error('The rows have over 5,000 different patterns of missing values, and each is judged by itself. Leave out the columns with the most gaps, or keep only the complete rows in a CTE or view.')
            WHEN sum(1e0 * asking * group_rows) OVER () > 10000000000
                THEN error('nested_loop takes every pair of rows in a group, and the limit is 10,000,000,000 pairs (100,000 rows). Register the functions and leave algorithm out, or use smaller groups.')
            ELSE row_number() OVER ()
        END AS layer, has1, has2
    FROM patterns
),
layered_points AS (
    SELECT layer, row_id,
        true AS in_baseline,
        has1 <> isnan(x1) AND has2 <> isnan(x2) AS is_query,
        CASE WHEN has1 THEN x1 ELSE 0e0 END AS v1, CASE WHEN has2 THEN x2 ELSE 0e0 END AS v2
    FROM finite_points
    JOIN layers ON true
        AND NOT (has1 AND isnan(x1) OR has2 AND isnan(x2))
),
located_points AS MATERIALIZED (
    SELECT *, v1 AS c1, v2 AS c2 FROM layered_points
),
baseline AS (SELECT * FROM located_points WHERE in_baseline),
queries AS (
    SELECT *, baseline_rows - CAST(in_baseline AS INTEGER) AS others
    FROM located_points
    JOIN (SELECT layer, count(*) FILTER (WHERE in_baseline) AS baseline_rows FROM located_points GROUP BY layer) AS sizes USING (layer)
    WHERE is_query
),
judged_queries AS (SELECT * FROM queries WHERE others >= 5),
neighbour_distances AS (
    SELECT queries.row_id, min(sqrt((baseline.c1 - queries.c1) * (baseline.c1 - queries.c1) + (baseline.c2 - queries.c2) * (baseline.c2 - queries.c2)), 5)[-1] AS distance
    FROM judged_queries AS queries JOIN baseline AS baseline ON baseline.layer = queries.layer AND baseline.row_id <> queries.row_id
    GROUP BY queries.row_id
),
measures AS (SELECT row_id, CAST(NULL AS BIGINT) AS detail, distance AS score FROM neighbour_distances),
scores AS (
    SELECT row_id, 1 AS tally, baseline_rows, detail,
        CASE WHEN isinf(x1) OR isinf(x2) THEN CAST('inf' AS DOUBLE) ELSE score END AS score,
        CAST(NULL AS INTEGER) AS blame, CAST(NULL AS DOUBLE) AS expected, CAST(NULL AS DOUBLE) AS low, CAST(NULL AS DOUBLE) AS high, 
        CASE
            WHEN score IS NOT NULL OR isinf(x1) OR isinf(x2) THEN NULL
            WHEN isnan(x1) AND isnan(x2) THEN 'every chosen column is missing'
            WHEN baseline_rows IS NULL THEN NULL
            WHEN baseline_rows = 0 THEN 'the reference has no rows to compare it with'
            ELSE concat('k = 5 needs 6 rows, but the source has only ', concat(baseline_rows, CASE baseline_rows WHEN 1 THEN ' row' ELSE ' rows' END), ' to judge by. Lower k')
        END AS reason
    FROM points LEFT JOIN queries USING (row_id) LEFT JOIN measures USING (row_id)
),
verdicts AS MATERIALIZED (
    SELECT ranked.*, rank() OVER (ORDER BY score DESC NULLS LAST) AS rank,
        CASE WHEN score IS NOT NULL THEN isinf(score) OR coalesce(
            score > 0
            AND rank() OVER (ORDER BY score DESC NULLS LAST) <= 10
        , false) END AS is_outlier
    FROM scores AS ranked
),
flagged_queries AS MATERIALIZED (
    SELECT * FROM queries WHERE row_id IN (SELECT row_id FROM verdicts WHERE is_outlier)
),
radii AS MATERIALIZED (
    SELECT queries.row_id, min(sqrt((baseline.c1 - queries.c1) * (baseline.c1 - queries.c1) + (baseline.c2 - queries.c2) * (baseline.c2 - queries.c2)), 5)[-1] AS distance
    FROM flagged_queries AS queries JOIN baseline AS baseline ON baseline.layer = queries.layer AND baseline.row_id <> queries.row_id
    GROUP BY queries.row_id
),
bounded_seekers AS MATERIALIZED (
    SELECT * FROM flagged_queries JOIN radii USING (row_id)
),
explaining_rows AS (
    SELECT queries.row_id, baseline.c1, baseline.c2
    FROM bounded_seekers AS queries JOIN baseline AS baseline ON baseline.layer = queries.layer AND baseline.row_id <> queries.row_id
    WHERE sqrt((baseline.c1 - queries.c1) * (baseline.c1 - queries.c1) + (baseline.c2 - queries.c2) * (baseline.c2 - queries.c2)) <= queries.distance
),
centres AS MATERIALIZED (
    SELECT row_id, count(*) AS rows,
        median(c1) AS centre1,
        median(c2) AS centre2
    FROM explaining_rows
    GROUP BY row_id
),
expectations AS MATERIALIZED (
    SELECT verdicts.*, x1, x2, 
        centres.centre1 AS normal1, centres.centre2 AS normal2
    FROM verdicts
    LEFT JOIN points USING (row_id)
    LEFT JOIN centres USING (row_id)
    WHERE is_outlier
),
gaps AS MATERIALIZED (
    SELECT *,
        CASE WHEN isinf(x1) THEN CAST('inf' AS DOUBLE) WHEN isnan(x1) OR normal1 IS NULL THEN -1 ELSE abs(x1 - normal1) * 1 END AS gap1,
        CASE WHEN isinf(x2) THEN CAST('inf' AS DOUBLE) WHEN isnan(x2) OR normal2 IS NULL THEN -1 ELSE abs(x2 - normal2) * 1 END AS gap2
    FROM expectations
),
blamed AS MATERIALIZED (
    SELECT *, CASE greatest(gap1, gap2, 0) WHEN gap1 THEN 1 WHEN gap2 THEN 2 END AS worst
    FROM gaps
),
blamed_values AS MATERIALIZED (
    SELECT row_id, is_outlier, score, rank, detail, baseline_rows, reason AS given_reason, coalesce(blame, worst) AS blame,
        [x1, x2][worst] AS value, coalesce(expected, [normal1, normal2][worst]) AS expected
    FROM blamed
),
explained AS (
    SELECT *, CASE
        WHEN given_reason IS NOT NULL OR is_outlier IS NOT TRUE THEN given_reason
        WHEN isinf(value) THEN concat(['x', 'y'][blame], ' is ', value_text)
        ELSE CASE WHEN value <> expected THEN concat(['x', 'y'][blame], ' ', value_text, ', expected about ', CASE
        WHEN isinf(expected) THEN CASE WHEN expected > 0 THEN 'Infinity' ELSE '-Infinity' END
        WHEN abs(expected) > 9e12 OR substr(type, 1, 5) NOT IN ('DATE', 'TIME', 'TIME ', 'TIME_', 'TIMES', 'INTER')
            THEN printf('%.15g', 0 + round(expected, CAST(least(greatest(3 - floor(log10(least(abs(expected), abs(abs(value - expected)), 1e9) + 1e-300)), 0), 300) AS INTEGER)))
        WHEN type = 'DATE' THEN CAST(CAST(epoch_ms(CAST(expected * 1000 AS BIGINT)) AS DATE) AS VARCHAR)
        WHEN type LIKE 'TIMESTAMP%'
            THEN epoch_ms(CAST(expected * 1000 AS BIGINT)) || if(type LIKE '%ZONE', ' UTC', '')
        ELSE CAST(to_milliseconds(CAST(expected * 1000 AS BIGINT)) AS VARCHAR)
    END, '; ') ELSE '' END
            || concat(printf('%.15g', 0 + round(score, CAST(least(greatest(3 - floor(log10(least(abs(score), abs(score), 1e9) + 1e-300)), 0), 300) AS INTEGER))), ' from its 5th nearest neighbour')
    END AS reason
    FROM (
        SELECT *, CASE WHEN is_outlier THEN CASE
        WHEN isinf(value) THEN CASE WHEN value > 0 THEN 'Infinity' ELSE '-Infinity' END
        WHEN abs(value) > 9e12 OR substr(type, 1, 5) NOT IN ('DATE', 'TIME', 'TIME ', 'TIME_', 'TIMES', 'INTER')
            THEN printf('%.15g', 0 + round(value, CAST(least(greatest(3 - floor(log10(least(abs(value), abs(least(abs(value) / 1e6, coalesce(abs(value - expected), 1e9))), 1e9) + 1e-300)), 0), 300) AS INTEGER)))
        WHEN type = 'DATE' THEN CAST(CAST(epoch_ms(CAST(value * 1000 AS BIGINT)) AS DATE) AS VARCHAR)
        WHEN type LIKE 'TIMESTAMP%'
            THEN epoch_ms(CAST(value * 1000 AS BIGINT)) || if(type LIKE '%ZONE', ' UTC', '')
        ELSE CAST(to_milliseconds(CAST(value * 1000 AS BIGINT)) AS VARCHAR)
    END END AS value_text
        FROM (SELECT *, [typeof((SELECT source."x" FROM source)), typeof((SELECT source."y" FROM source))][blame] AS type FROM blamed_values) AS typed_values
    ) AS worded_values
),
tally AS (
    SELECT
        sum(tally) FILTER (WHERE score IS NOT NULL) AS judged,
        arg_max(reason, coalesce(baseline_rows, -1)) FILTER (score IS NULL) AS obstacle
    FROM verdicts
),
findings AS (
    SELECT
        row_id AS _outlier_key,
        is_outlier,
        score AS outlier_score,
        rank AS outlier_rank,
        ['x', 'y'][blame] AS outlier_column,
        expected AS outlier_expected,
        CAST(NULL AS DOUBLE) AS outlier_low,
        CAST(NULL AS DOUBLE) AS outlier_high,
        reason AS outlier_reason
    FROM explained
    WHERE is_outlier
),
source_rows AS (
    SELECT COLUMNS(lambda name: lower(name) NOT IN ['is_outlier', 'outlier_score', 'outlier_rank', 'outlier_column', 'outlier_expected', 'outlier_low', 'outlier_high', 'outlier_reason'])
    FROM source
),
result AS (
    SELECT source_rows.* EXCLUDE (_outlier_key), found.is_outlier, found.outlier_score, found.outlier_rank, found.outlier_column, found.outlier_expected, found.outlier_low, found.outlier_high, found.outlier_reason
    FROM findings AS found JOIN source_rows ON source_rows._outlier_key IS NOT DISTINCT FROM found._outlier_key
)
SELECT * FROM (
    SELECT * FROM result
    UNION ALL BY NAME
    SELECT CAST(error(problem) AS BOOLEAN) AS is_outlier
    FROM (
        SELECT CASE
            WHEN judged IS NULL THEN 'No row could be judged: ' || obstacle || '.'
        END AS problem
        FROM tally
    )
    WHERE problem IS NOT NULL
    OFFSET 0
)
ORDER BY outlier_score DESC NULLS LAST
