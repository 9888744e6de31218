WITH
-- Adding no_rows to a step changes only the planner's guess at its size. Run SET jit = off first, to save seconds.
no_rows AS NOT MATERIALIZED (SELECT FROM generate_series(1, (SELECT 0))),
source AS MATERIALIZED (SELECT * FROM (
    SELECT * FROM "t"
) AS step FULL JOIN no_rows ON false),
points AS MATERIALIZED (SELECT * FROM (
    SELECT row_number() OVER () AS row_id, 
        coalesce(CASE
            WHEN pg_typeof(v1) IN (regtype 'date', regtype 'timestamp') THEN extract(epoch FROM v1::text::timestamp)
            WHEN pg_typeof(v1) IN (regtype 'time', regtype 'interval') THEN extract(epoch FROM v1::text::interval)
            WHEN pg_typeof(v1) = regtype 'timestamptz' THEN extract(epoch FROM v1::text::timestamptz)
            WHEN pg_typeof(v1) = regtype 'boolean' THEN (v1::text = 'true')::integer
            WHEN pg_typeof(v1) = regtype 'real' THEN v1::text::real
            ELSE nullif(v1::text, '')::float8
        END, 'NaN') AS x1,
        coalesce(CASE
            WHEN pg_typeof(v2) IN (regtype 'date', regtype 'timestamp') THEN extract(epoch FROM v2::text::timestamp)
            WHEN pg_typeof(v2) IN (regtype 'time', regtype 'interval') THEN extract(epoch FROM v2::text::interval)
            WHEN pg_typeof(v2) = regtype 'timestamptz' THEN extract(epoch FROM v2::text::timestamptz)
            WHEN pg_typeof(v2) = regtype 'boolean' THEN (v2::text = 'true')::integer
            WHEN pg_typeof(v2) = regtype 'real' THEN v2::text::real
            ELSE nullif(v2::text, '')::float8
        END, 'NaN') AS x2
    FROM (SELECT source."x" AS v1, source."y" AS v2 FROM source) AS chosen
) AS step FULL JOIN no_rows ON false),
finite_points AS (
    SELECT * FROM points WHERE NOT ((abs(x1) = 'Infinity'::float8) OR (abs(x2) = 'Infinity'::float8))
),
patterns AS (
    SELECT *, count(*) OVER () AS pattern_count, sum(offered) OVER () AS group_rows
    FROM (
        SELECT has1, has2, count(*) AS asking,
            count(*) AS offered
        FROM (SELECT *, NOT (x1 = 'NaN') AS has1, NOT (x2 = 'NaN') AS has2 FROM finite_points) AS marked_points
        GROUP BY has1, has2
    ) AS counted_patterns
    WHERE has1 OR has2
),
layers AS MATERIALIZED (SELECT * FROM (
    SELECT CASE
            WHEN pattern_count > 5000
                THEN concat('The rows have over 5,000 different patterns of missing values, and each is judged by itself. Leave out the columns with the most gaps, or keep only the complete rows in a CTE or view.')::boolean::integer::BIGINT
            WHEN sum(1e0 * asking * group_rows) OVER () > 10000000000
                THEN concat('nested_loop takes every pair of rows in a group, and the limit is 10,000,000,000 pairs (100,000 rows). Register the functions and leave algorithm out, or use smaller groups.')::boolean::integer::BIGINT
            ELSE row_number() OVER ()
        END AS layer, has1, has2
    FROM patterns
) AS step FULL JOIN no_rows ON false),
layered_points AS (
    SELECT layer, row_id,
        true AS in_baseline,
        has1 <> (x1 = 'NaN') AND has2 <> (x2 = 'NaN') AS is_query,
        CASE WHEN has1 THEN x1 ELSE 0e0 END AS v1, CASE WHEN has2 THEN x2 ELSE 0e0 END AS v2
    FROM finite_points
    JOIN layers ON true
        AND NOT (has1 AND (x1 = 'NaN') OR has2 AND (x2 = 'NaN'))
),
located_points AS MATERIALIZED (SELECT * FROM (
    SELECT *, v1 AS c1, v2 AS c2 FROM layered_points
) AS step FULL JOIN no_rows ON false),
baseline AS NOT MATERIALIZED (SELECT * FROM located_points WHERE in_baseline),
queries AS MATERIALIZED (SELECT * FROM (
    SELECT *, baseline_rows - CAST(in_baseline AS INTEGER) AS others
    FROM located_points
    JOIN (SELECT layer, count(*) FILTER (WHERE in_baseline) AS baseline_rows FROM located_points GROUP BY layer) AS sizes USING (layer)
    WHERE is_query
) AS step FULL JOIN no_rows ON false),
judged_queries AS (SELECT * FROM queries WHERE others >= 5),
neighbour_distances AS MATERIALIZED (SELECT * FROM (
    SELECT row_id, (
        SELECT max(distance)
        FROM (
            SELECT sqrt((baseline.c1 - queries.c1) * (baseline.c1 - queries.c1) + (baseline.c2 - queries.c2) * (baseline.c2 - queries.c2)) AS distance
            FROM baseline AS baseline
            WHERE baseline.layer = queries.layer AND baseline.row_id <> queries.row_id
            ORDER BY distance ASC
            LIMIT 5
        ) AS nearest_rows
    ) AS distance
    FROM judged_queries AS queries
) AS step FULL JOIN no_rows ON false),
measures AS (SELECT row_id, CAST(NULL AS BIGINT) AS detail, distance AS score FROM neighbour_distances),
scores AS MATERIALIZED (SELECT * FROM (
    SELECT row_id, 1 AS tally, baseline_rows, detail,
        CASE WHEN (abs(x1) = 'Infinity'::float8) OR (abs(x2) = 'Infinity'::float8) THEN 'Infinity'::float8 ELSE score END AS score,
        CAST(NULL AS INTEGER) AS blame, CAST(NULL AS float8) AS expected, CAST(NULL AS float8) AS low, CAST(NULL AS float8) AS high, 
        CASE
            WHEN score IS NOT NULL OR (abs(x1) = 'Infinity'::float8) OR (abs(x2) = 'Infinity'::float8) THEN NULL
            WHEN (x1 = 'NaN') AND (x2 = 'NaN') THEN 'every chosen column is missing'
            WHEN baseline_rows IS NULL THEN NULL
            WHEN baseline_rows = 0 THEN 'the reference has no rows to compare it with'
            ELSE 'k = 5 needs 6 rows, but the source has only ' || baseline_rows || CASE baseline_rows WHEN 1 THEN ' row' ELSE ' rows' END || ' to judge by. Lower k'
        END AS reason
    FROM points LEFT JOIN queries USING (row_id) LEFT JOIN measures USING (row_id)
) AS step FULL JOIN no_rows ON false),
verdicts AS MATERIALIZED (SELECT * FROM (
    SELECT ranked.*, rank() OVER (ORDER BY score DESC NULLS LAST) AS rank,
        CASE WHEN score IS NOT NULL THEN (abs(score) = 'Infinity'::float8) OR coalesce(
            score > 0
            AND rank() OVER (ORDER BY score DESC NULLS LAST) <= 10
        , false) END AS is_outlier
    FROM scores AS ranked
) AS step FULL JOIN no_rows ON false),
flagged_queries AS MATERIALIZED (SELECT * FROM (
    SELECT * FROM queries WHERE row_id IN (SELECT row_id FROM verdicts WHERE is_outlier)
) AS step FULL JOIN no_rows ON false),
radii AS MATERIALIZED (SELECT * FROM (
    SELECT row_id, (
        SELECT max(distance)
        FROM (
            SELECT sqrt((baseline.c1 - queries.c1) * (baseline.c1 - queries.c1) + (baseline.c2 - queries.c2) * (baseline.c2 - queries.c2)) AS distance
            FROM baseline AS baseline
            WHERE baseline.layer = queries.layer AND baseline.row_id <> queries.row_id
            ORDER BY distance ASC
            LIMIT 5
        ) AS nearest_rows
    ) AS distance
    FROM flagged_queries AS queries
) AS step FULL JOIN no_rows ON false),
bounded_seekers AS MATERIALIZED (SELECT * FROM (
    SELECT * FROM flagged_queries JOIN radii USING (row_id)
) AS step FULL JOIN no_rows ON false),
explaining_rows AS (
    SELECT queries.row_id, baseline.c1, baseline.c2
    FROM bounded_seekers AS queries JOIN baseline AS baseline ON baseline.layer = queries.layer AND baseline.row_id <> queries.row_id
    WHERE sqrt((baseline.c1 - queries.c1) * (baseline.c1 - queries.c1) + (baseline.c2 - queries.c2) * (baseline.c2 - queries.c2)) <= queries.distance
),
centres AS MATERIALIZED (SELECT * FROM (
    SELECT row_id, count(*) AS rows,
        percentile_cont(0.5) WITHIN GROUP (ORDER BY c1) AS centre1,
        percentile_cont(0.5) WITHIN GROUP (ORDER BY c2) AS centre2
    FROM explaining_rows
    GROUP BY row_id
) AS step FULL JOIN no_rows ON false),
expectations AS MATERIALIZED (SELECT * FROM (
    SELECT verdicts.*, x1, x2, 
        centres.centre1 AS normal1, centres.centre2 AS normal2
    FROM verdicts
    LEFT JOIN points USING (row_id)
    LEFT JOIN centres USING (row_id)
    WHERE is_outlier
) AS step FULL JOIN no_rows ON false),
gaps AS MATERIALIZED (SELECT * FROM (
    SELECT *,
        CASE WHEN (abs(x1) = 'Infinity'::float8) THEN 'Infinity'::float8 WHEN (x1 = 'NaN') OR normal1 IS NULL THEN -1 ELSE abs(x1 - normal1) * 1 END AS gap1,
        CASE WHEN (abs(x2) = 'Infinity'::float8) THEN 'Infinity'::float8 WHEN (x2 = 'NaN') OR normal2 IS NULL THEN -1 ELSE abs(x2 - normal2) * 1 END AS gap2
    FROM expectations
) AS step FULL JOIN no_rows ON false),
blamed AS MATERIALIZED (SELECT * FROM (
    SELECT *, CASE greatest(gap1, gap2, 0) WHEN gap1 THEN 1 WHEN gap2 THEN 2 END AS worst
    FROM gaps
) AS step FULL JOIN no_rows ON false),
blamed_values AS MATERIALIZED (SELECT * FROM (
    SELECT row_id, is_outlier, score, rank, detail, baseline_rows, reason AS given_reason, coalesce(blame, worst) AS blame,
        CASE worst WHEN 1 THEN x1 WHEN 2 THEN x2 END AS value, coalesce(expected, CASE worst WHEN 1 THEN normal1 WHEN 2 THEN normal2 END) AS expected
    FROM blamed
) AS step FULL JOIN no_rows ON false),
explained AS (
    SELECT *, CASE
        WHEN given_reason IS NOT NULL OR is_outlier IS NOT TRUE THEN given_reason
        WHEN (abs(value) = 'Infinity'::float8) THEN CASE blame WHEN 1 THEN 'x' WHEN 2 THEN 'y' END || ' is ' || value_text
        ELSE CASE WHEN value <> expected THEN CASE blame WHEN 1 THEN 'x' WHEN 2 THEN 'y' END || ' ' || value_text || ', expected about ' || CASE
        WHEN (abs(expected) = 'Infinity'::float8) THEN CASE WHEN expected > 0 THEN 'Infinity' ELSE '-Infinity' END
        WHEN abs(expected) > 9e12 OR substr(type, 1, 5) NOT IN ('DATE', 'TIME', 'TIME ', 'TIME_', 'TIMES', 'INTER')
            THEN round(expected::numeric, CAST(least(greatest(3 - floor(log10(least(abs(expected), abs(abs(value - expected)), 1e9) + 1e-300)), 0), 300) AS INTEGER))::float8::text
        WHEN type = 'DATE' THEN CAST(CAST(to_timestamp(round(expected * 1000) / 1000) AT TIME ZONE 'UTC' AS date) AS text)
        WHEN type LIKE 'TIMESTAMP%'
            THEN CAST(to_timestamp(round(expected * 1000) / 1000) AT TIME ZONE 'UTC' AS text) || CASE WHEN type LIKE '%WITH TIME ZONE' THEN ' UTC' ELSE '' END
        ELSE CAST(make_interval(secs => round(expected * 1000) / 1000) AS text)
    END || '; ' ELSE '' END
            || round(score::numeric, CAST(least(greatest(3 - floor(log10(least(abs(score), abs(score), 1e9) + 1e-300)), 0), 300) AS INTEGER))::float8::text || ' from its 5th nearest neighbour'
    END AS reason
    FROM (
        SELECT *, CASE WHEN is_outlier THEN CASE
        WHEN (abs(value) = 'Infinity'::float8) THEN CASE WHEN value > 0 THEN 'Infinity' ELSE '-Infinity' END
        WHEN abs(value) > 9e12 OR substr(type, 1, 5) NOT IN ('DATE', 'TIME', 'TIME ', 'TIME_', 'TIMES', 'INTER')
            THEN round(value::numeric, CAST(least(greatest(3 - floor(log10(least(abs(value), abs(least(abs(value) / 1e6, coalesce(abs(value - expected), 1e9))), 1e9) + 1e-300)), 0), 300) AS INTEGER))::float8::text
        WHEN type = 'DATE' THEN CAST(CAST(to_timestamp(round(value * 1000) / 1000) AT TIME ZONE 'UTC' AS date) AS text)
        WHEN type LIKE 'TIMESTAMP%'
            THEN CAST(to_timestamp(round(value * 1000) / 1000) AT TIME ZONE 'UTC' AS text) || CASE WHEN type LIKE '%WITH TIME ZONE' THEN ' UTC' ELSE '' END
        ELSE CAST(make_interval(secs => round(value * 1000) / 1000) AS text)
    END END AS value_text
        FROM (SELECT *, CASE blame WHEN 1 THEN (SELECT upper(CAST(pg_typeof(source."x") AS text)) FROM source LIMIT 1) WHEN 2 THEN (SELECT upper(CAST(pg_typeof(source."y") AS text)) FROM source LIMIT 1) END AS type FROM blamed_values) AS typed_values
    ) AS worded_values
),
tally AS MATERIALIZED (SELECT * FROM (
    SELECT
        sum(tally) FILTER (WHERE score IS NOT NULL) AS judged,
        (SELECT reason FROM verdicts WHERE score IS NULL ORDER BY coalesce(baseline_rows, -1) DESC LIMIT 1) AS obstacle
    FROM verdicts
) AS step FULL JOIN no_rows ON false),
findings AS MATERIALIZED (SELECT * FROM (
    SELECT
        row_id AS _outlier_key,
        is_outlier,
        score AS outlier_score,
        rank AS outlier_rank,
        CASE blame WHEN 1 THEN 'x' WHEN 2 THEN 'y' END AS outlier_column,
        expected AS outlier_expected,
        CAST(NULL AS float8) AS outlier_low,
        CAST(NULL AS float8) AS outlier_high,
        reason AS outlier_reason
    FROM explained
    WHERE is_outlier
) AS step FULL JOIN no_rows ON false),
found_points AS MATERIALIZED (SELECT * FROM (
    SELECT *
    FROM (
        SELECT findings.*, x1, x2, row_number() OVER (PARTITION BY x1, x2) AS copy
        FROM findings JOIN points ON row_id = _outlier_key
    ) AS copies
    WHERE copy = 1
) AS step FULL JOIN no_rows ON false)
SELECT source.*, found.is_outlier, found.outlier_score, found.outlier_rank, found.outlier_column, found.outlier_expected, found.outlier_low, found.outlier_high, found.outlier_reason
FROM source CROSS JOIN found_points AS found
WHERE found.x1 = coalesce(CASE
            WHEN pg_typeof(source."x") IN (regtype 'date', regtype 'timestamp') THEN extract(epoch FROM source."x"::text::timestamp)
            WHEN pg_typeof(source."x") IN (regtype 'time', regtype 'interval') THEN extract(epoch FROM source."x"::text::interval)
            WHEN pg_typeof(source."x") = regtype 'timestamptz' THEN extract(epoch FROM source."x"::text::timestamptz)
            WHEN pg_typeof(source."x") = regtype 'boolean' THEN (source."x"::text = 'true')::integer
            WHEN pg_typeof(source."x") = regtype 'real' THEN source."x"::text::real
            ELSE nullif(source."x"::text, '')::float8
        END, 'NaN')
    AND found.x2 = coalesce(CASE
            WHEN pg_typeof(source."y") IN (regtype 'date', regtype 'timestamp') THEN extract(epoch FROM source."y"::text::timestamp)
            WHEN pg_typeof(source."y") IN (regtype 'time', regtype 'interval') THEN extract(epoch FROM source."y"::text::interval)
            WHEN pg_typeof(source."y") = regtype 'timestamptz' THEN extract(epoch FROM source."y"::text::timestamptz)
            WHEN pg_typeof(source."y") = regtype 'boolean' THEN (source."y"::text = 'true')::integer
            WHEN pg_typeof(source."y") = regtype 'real' THEN source."y"::text::real
            ELSE nullif(source."y"::text, '')::float8
        END, 'NaN')
ORDER BY found.outlier_score DESC NULLS LAST
LIMIT (
    SELECT CASE WHEN judged IS NULL AND obstacle IS NOT NULL
        THEN concat('No row could be judged: ' || obstacle || '.')::boolean::integer::BIGINT
        ELSE NULL
    END
    FROM tally
)
