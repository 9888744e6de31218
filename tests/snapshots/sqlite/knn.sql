WITH
source AS MATERIALIZED (
    SELECT * FROM "t"
    UNION ALL SELECT * FROM source WHERE 0  -- so that joins index it
),
points AS MATERIALIZED (
    SELECT row_number() OVER () AS row_id, 
        CASE
            WHEN +v1 <= 9e999 OR CAST(v1 AS REAL) = v1 THEN CAST(v1 AS REAL)
            WHEN v1 IS NULL OR lower(trim(v1)) IN ('', 'nan') THEN NULL
            WHEN lower(trim(v1, ' +-')) IN ('inf', 'infinity') THEN CASE WHEN instr(v1, '-') THEN -9e999 ELSE 9e999 END
            WHEN v1 GLOB '[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]*' AND julianday(v1) AND date(substr(v1, 1, 10), '+0 days') = substr(v1, 1, 10)
                THEN strftime('%s', substr(v1, 1, 19) || ltrim(substr(v1, 20), '.0123456789')) + CAST('0' || substr(v1, 20) AS REAL)
            WHEN v1 GLOB '[0-9][0-9]:[0-9][0-9]*' AND julianday(v1)
                THEN strftime('%s', substr(v1, 1, 8) || ltrim(substr(v1, 9), '.0123456789')) + CAST('0' || substr(v1, 9) AS REAL) - strftime('%s', '00:00')
            ELSE json_extract('{}', 'sql_outliers: ' || 'Column "x" holds ' || CASE typeof(v1) WHEN 'blob' THEN 'a blob' ELSE '"' || substr(v1, 1, 80) || '"' END || ', which is not a number or an ISO time. Correct it, or make it NULL in a view.')
        END AS x1,
        CASE
            WHEN +v2 <= 9e999 OR CAST(v2 AS REAL) = v2 THEN CAST(v2 AS REAL)
            WHEN v2 IS NULL OR lower(trim(v2)) IN ('', 'nan') THEN NULL
            WHEN lower(trim(v2, ' +-')) IN ('inf', 'infinity') THEN CASE WHEN instr(v2, '-') THEN -9e999 ELSE 9e999 END
            WHEN v2 GLOB '[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]*' AND julianday(v2) AND date(substr(v2, 1, 10), '+0 days') = substr(v2, 1, 10)
                THEN strftime('%s', substr(v2, 1, 19) || ltrim(substr(v2, 20), '.0123456789')) + CAST('0' || substr(v2, 20) AS REAL)
            WHEN v2 GLOB '[0-9][0-9]:[0-9][0-9]*' AND julianday(v2)
                THEN strftime('%s', substr(v2, 1, 8) || ltrim(substr(v2, 9), '.0123456789')) + CAST('0' || substr(v2, 9) AS REAL) - strftime('%s', '00:00')
            ELSE json_extract('{}', 'sql_outliers: ' || 'Column "y" holds ' || CASE typeof(v2) WHEN 'blob' THEN 'a blob' ELSE '"' || substr(v2, 1, 80) || '"' END || ', which is not a number or an ISO time. Correct it, or make it NULL in a view.')
        END AS x2
    FROM (SELECT source."x" AS v1, source."y" AS v2 FROM source) AS chosen
    UNION ALL SELECT * FROM points WHERE 0  -- so that joins index it
),
finite_points AS (
    SELECT * FROM points WHERE NOT ((abs(x1) IS 9e999) OR (abs(x2) IS 9e999))
),
patterns AS (
    SELECT *, count(*) OVER () AS pattern_count, sum(offered) OVER () AS group_rows
    FROM (
        SELECT has1, has2, count(*) AS asking,
            count(*) AS offered
        FROM (SELECT *, NOT (x1 IS NULL) AS has1, NOT (x2 IS NULL) AS has2 FROM finite_points) AS marked_points
        GROUP BY has1, has2
    ) AS counted_patterns
    WHERE has1 OR has2
),
layers AS MATERIALIZED (
    SELECT CASE
            WHEN pattern_count > 5000
                THEN json_extract('{}', 'sql_outliers: ' || 'The rows have over 5,000 different patterns of missing values, and each is judged by itself. Leave out the columns with the most gaps, or keep only the complete rows in a CTE or view.')
            WHEN sum(1e0 * asking * group_rows) OVER () > 10000000000
                THEN json_extract('{}', 'sql_outliers: ' || 'nested_loop takes every pair of rows in a group, and the limit is 10,000,000,000 pairs (100,000 rows). Register the functions and leave algorithm out, or use smaller groups.')
            ELSE row_number() OVER ()
        END AS layer, has1, has2
    FROM patterns
    UNION ALL SELECT * FROM layers WHERE 0  -- so that joins index it
),
layered_points AS (
    SELECT layer, row_id,
        true AS in_baseline,
        has1 <> (x1 IS NULL) AND has2 <> (x2 IS NULL) AS is_query,
        CASE WHEN has1 THEN x1 ELSE 0e0 END AS v1, CASE WHEN has2 THEN x2 ELSE 0e0 END AS v2
    FROM finite_points
    JOIN layers ON true
        AND NOT (has1 AND (x1 IS NULL) OR has2 AND (x2 IS NULL))
),
located_points AS MATERIALIZED (
    SELECT *, v1 AS c1, v2 AS c2 FROM layered_points
    UNION ALL SELECT * FROM located_points WHERE 0  -- so that joins index it
),
baseline AS NOT MATERIALIZED (SELECT * FROM located_points WHERE in_baseline),
queries AS MATERIALIZED (
    SELECT *, baseline_rows - CAST(in_baseline AS INTEGER) AS others
    FROM located_points
    JOIN (SELECT layer, count(*) FILTER (WHERE in_baseline) AS baseline_rows FROM located_points GROUP BY layer) AS sizes USING (layer)
    WHERE is_query
    UNION ALL SELECT * FROM queries WHERE 0  -- so that joins index it
),
judged_queries AS (SELECT * FROM queries WHERE others >= 5),
neighbour_distances AS MATERIALIZED (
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
    UNION ALL SELECT * FROM neighbour_distances WHERE 0  -- so that joins index it
),
measures AS (SELECT row_id, CAST(NULL AS BIGINT) AS detail, distance AS score FROM neighbour_distances),
scores AS MATERIALIZED (
    SELECT row_id, 1 AS tally, baseline_rows, detail,
        CASE WHEN (abs(x1) IS 9e999) OR (abs(x2) IS 9e999) THEN 9e999 ELSE score END AS score,
        CAST(NULL AS INTEGER) AS blame, CAST(NULL AS REAL) AS expected, CAST(NULL AS REAL) AS low, CAST(NULL AS REAL) AS high, 
        CASE
            WHEN score IS NOT NULL OR (abs(x1) IS 9e999) OR (abs(x2) IS 9e999) THEN NULL
            WHEN (x1 IS NULL) AND (x2 IS NULL) THEN 'every chosen column is missing'
            WHEN baseline_rows IS NULL THEN NULL
            WHEN baseline_rows = 0 THEN 'the reference has no rows to compare it with'
            ELSE 'k = 5 needs 6 rows, but the source has only ' || baseline_rows || CASE baseline_rows WHEN 1 THEN ' row' ELSE ' rows' END || ' to judge by. Lower k'
        END AS reason
    FROM points LEFT JOIN queries USING (row_id) LEFT JOIN measures USING (row_id)
    UNION ALL SELECT * FROM scores WHERE 0  -- so that joins index it
),
verdicts AS MATERIALIZED (
    SELECT ranked.*, rank() OVER (ORDER BY score DESC NULLS LAST) AS rank,
        CASE WHEN score IS NOT NULL THEN (abs(score) IS 9e999) OR coalesce(
            score > 0
            AND rank() OVER (ORDER BY score DESC NULLS LAST) <= 10
        , false) END AS is_outlier
    FROM scores AS ranked
    UNION ALL SELECT * FROM verdicts WHERE 0  -- so that joins index it
),
flagged_queries AS MATERIALIZED (
    SELECT * FROM queries WHERE row_id IN (SELECT row_id FROM verdicts WHERE is_outlier)
    UNION ALL SELECT * FROM flagged_queries WHERE 0  -- so that joins index it
),
radii AS MATERIALIZED (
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
    UNION ALL SELECT * FROM radii WHERE 0  -- so that joins index it
),
bounded_seekers AS MATERIALIZED (
    SELECT * FROM flagged_queries JOIN radii USING (row_id)
    UNION ALL SELECT * FROM bounded_seekers WHERE 0  -- so that joins index it
),
explaining_rows AS (
    SELECT queries.row_id, baseline.c1, baseline.c2
    FROM bounded_seekers AS queries JOIN baseline AS baseline ON baseline.layer = queries.layer AND baseline.row_id <> queries.row_id
    WHERE sqrt((baseline.c1 - queries.c1) * (baseline.c1 - queries.c1) + (baseline.c2 - queries.c2) * (baseline.c2 - queries.c2)) <= queries.distance
),
centres AS MATERIALIZED (
    SELECT row_id, count(*) AS rows,
        max(c1) FILTER (WHERE c1_place <= last_place * 0.5) + max(last_place * 0.5 - floor(last_place * 0.5))
            * (min(c1) FILTER (WHERE c1_place >= last_place * 0.5) - max(c1) FILTER (WHERE c1_place <= last_place * 0.5)) AS centre1,
        max(c2) FILTER (WHERE c2_place <= last_place * 0.5) + max(last_place * 0.5 - floor(last_place * 0.5))
            * (min(c2) FILTER (WHERE c2_place >= last_place * 0.5) - max(c2) FILTER (WHERE c2_place <= last_place * 0.5)) AS centre2
    FROM (
        SELECT *, count(*) OVER (PARTITION BY row_id) - 1 AS last_place,
            row_number() OVER (PARTITION BY row_id ORDER BY c1 ASC) - 1 AS c1_place,
            row_number() OVER (PARTITION BY row_id ORDER BY c2 ASC) - 1 AS c2_place
        FROM explaining_rows
    )
    GROUP BY row_id
    UNION ALL SELECT * FROM centres WHERE 0  -- so that joins index it
),
expectations AS MATERIALIZED (
    SELECT verdicts.*, x1, x2, 
        centres.centre1 AS normal1, centres.centre2 AS normal2
    FROM verdicts
    LEFT JOIN points USING (row_id)
    LEFT JOIN centres USING (row_id)
    WHERE is_outlier
    UNION ALL SELECT * FROM expectations WHERE 0  -- so that joins index it
),
gaps AS MATERIALIZED (
    SELECT *,
        CASE WHEN (abs(x1) IS 9e999) THEN 9e999 WHEN (x1 IS NULL) OR normal1 IS NULL THEN -1 ELSE abs(x1 - normal1) * 1 END AS gap1,
        CASE WHEN (abs(x2) IS 9e999) THEN 9e999 WHEN (x2 IS NULL) OR normal2 IS NULL THEN -1 ELSE abs(x2 - normal2) * 1 END AS gap2
    FROM expectations
    UNION ALL SELECT * FROM gaps WHERE 0  -- so that joins index it
),
blamed AS MATERIALIZED (
    SELECT *, CASE max(gap1, gap2, 0) WHEN gap1 THEN 1 WHEN gap2 THEN 2 END AS worst
    FROM gaps
    UNION ALL SELECT * FROM blamed WHERE 0  -- so that joins index it
),
blamed_values AS MATERIALIZED (
    SELECT row_id, is_outlier, score, rank, detail, baseline_rows, reason AS given_reason, coalesce(blame, worst) AS blame,
        CASE worst WHEN 1 THEN x1 WHEN 2 THEN x2 END AS value, coalesce(expected, CASE worst WHEN 1 THEN normal1 WHEN 2 THEN normal2 END) AS expected
    FROM blamed
    UNION ALL SELECT * FROM blamed_values WHERE 0  -- so that joins index it
),
explained AS (
    SELECT *, CASE
        WHEN given_reason IS NOT NULL OR is_outlier IS NOT TRUE THEN given_reason
        WHEN (abs(value) IS 9e999) THEN CASE blame WHEN 1 THEN 'x' WHEN 2 THEN 'y' END || ' is ' || value_text
        ELSE CASE WHEN value <> expected THEN CASE blame WHEN 1 THEN 'x' WHEN 2 THEN 'y' END || ' ' || value_text || ', expected about ' || CASE
        WHEN (abs(expected) IS 9e999) THEN CASE WHEN expected > 0 THEN 'Infinity' ELSE '-Infinity' END
        WHEN abs(expected) > 9e12 OR substr(type, 1, 5) NOT IN ('DATE', 'TIME', 'TIME ', 'TIME_', 'TIMES', 'INTER')
            THEN replace(printf('%.15g', 0 + CASE WHEN abs(expected) < 1e-15 THEN expected ELSE round(expected, CAST(min(max(3 - floor(log10(min(abs(expected), abs(abs(value - expected)), 1e9) + 1e-300)), 0), 300) AS INTEGER)) END), '.0e', 'e')
        WHEN type = 'DATE' THEN coalesce(date(expected, 'unixepoch'), expected)
        ELSE coalesce(rtrim(rtrim(strftime(CASE type WHEN 'TIME' THEN '' ELSE '%Y-%m-%d ' END || '%H:%M:%f', expected, 'unixepoch'), '0'), '.'), expected)
            || CASE WHEN type LIKE '%ZONE' THEN ' UTC' ELSE '' END
    END || '; ' ELSE '' END
            || replace(printf('%.15g', 0 + CASE WHEN abs(score) < 1e-15 THEN score ELSE round(score, CAST(min(max(3 - floor(log10(min(abs(score), abs(score), 1e9) + 1e-300)), 0), 300) AS INTEGER)) END), '.0e', 'e') || ' from its 5th nearest neighbour'
    END AS reason
    FROM (
        SELECT *, CASE WHEN is_outlier THEN CASE
        WHEN (abs(value) IS 9e999) THEN CASE WHEN value > 0 THEN 'Infinity' ELSE '-Infinity' END
        WHEN abs(value) > 9e12 OR substr(type, 1, 5) NOT IN ('DATE', 'TIME', 'TIME ', 'TIME_', 'TIMES', 'INTER')
            THEN replace(printf('%.15g', 0 + CASE WHEN abs(value) < 1e-15 THEN value ELSE round(value, CAST(min(max(3 - floor(log10(min(abs(value), abs(min(abs(value) / 1e6, coalesce(abs(value - expected), 1e9))), 1e9) + 1e-300)), 0), 300) AS INTEGER)) END), '.0e', 'e')
        WHEN type = 'DATE' THEN coalesce(date(value, 'unixepoch'), value)
        ELSE coalesce(rtrim(rtrim(strftime(CASE type WHEN 'TIME' THEN '' ELSE '%Y-%m-%d ' END || '%H:%M:%f', value, 'unixepoch'), '0'), '.'), value)
            || CASE WHEN type LIKE '%ZONE' THEN ' UTC' ELSE '' END
    END END AS value_text
        FROM (SELECT *, CASE blame WHEN 1 THEN coalesce((
        SELECT CASE
            WHEN source."x" GLOB '[0-9][0-9]:[0-9][0-9]*' THEN 'TIME'
            WHEN source."x" GLOB '[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]*' THEN coalesce((
                SELECT CASE WHEN substr(source."x", 17) GLOB '*[Z+-]*' THEN 'TIMESTAMP WITH TIME ZONE' ELSE 'TIMESTAMP' END
                FROM source WHERE length(source."x") > 10
            ), 'DATE')
        END
        FROM source WHERE trim(source."x") <> ''
    ), 'DOUBLE') WHEN 2 THEN coalesce((
        SELECT CASE
            WHEN source."y" GLOB '[0-9][0-9]:[0-9][0-9]*' THEN 'TIME'
            WHEN source."y" GLOB '[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]*' THEN coalesce((
                SELECT CASE WHEN substr(source."y", 17) GLOB '*[Z+-]*' THEN 'TIMESTAMP WITH TIME ZONE' ELSE 'TIMESTAMP' END
                FROM source WHERE length(source."y") > 10
            ), 'DATE')
        END
        FROM source WHERE trim(source."y") <> ''
    ), 'DOUBLE') END AS type FROM blamed_values) AS typed_values
    ) AS worded_values
),
tally AS MATERIALIZED (
    SELECT
        sum(tally) FILTER (WHERE score IS NOT NULL) AS judged,
        (SELECT reason FROM verdicts WHERE score IS NULL ORDER BY coalesce(baseline_rows, -1) DESC LIMIT 1) AS obstacle
    FROM verdicts
    UNION ALL SELECT * FROM tally WHERE 0  -- so that joins index it
),
findings AS MATERIALIZED (
    SELECT
        row_id AS _outlier_key,
        is_outlier,
        score AS outlier_score,
        rank AS outlier_rank,
        CASE blame WHEN 1 THEN 'x' WHEN 2 THEN 'y' END AS outlier_column,
        expected AS outlier_expected,
        CAST(NULL AS REAL) AS outlier_low,
        CAST(NULL AS REAL) AS outlier_high,
        reason AS outlier_reason
    FROM explained
    WHERE is_outlier
    UNION ALL SELECT * FROM findings WHERE 0  -- so that joins index it
),
found_points AS MATERIALIZED (
    SELECT *
    FROM (
        SELECT findings.*, x1, x2, row_number() OVER (PARTITION BY x1, x2) AS copy
        FROM findings JOIN points ON row_id = _outlier_key
    ) AS copies
    WHERE copy = 1
    UNION ALL SELECT * FROM found_points WHERE 0  -- so that joins index it
)
SELECT source.*, found.is_outlier, found.outlier_score, found.outlier_rank, found.outlier_column, found.outlier_expected, found.outlier_low, found.outlier_high, found.outlier_reason
FROM source CROSS JOIN found_points AS found
WHERE found.x1 IS CASE
            WHEN +source."x" <= 9e999 OR CAST(source."x" AS REAL) = source."x" THEN CAST(source."x" AS REAL)
            WHEN source."x" IS NULL OR lower(trim(source."x")) IN ('', 'nan') THEN NULL
            WHEN lower(trim(source."x", ' +-')) IN ('inf', 'infinity') THEN CASE WHEN instr(source."x", '-') THEN -9e999 ELSE 9e999 END
            WHEN source."x" GLOB '[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]*' AND julianday(source."x") AND date(substr(source."x", 1, 10), '+0 days') = substr(source."x", 1, 10)
                THEN strftime('%s', substr(source."x", 1, 19) || ltrim(substr(source."x", 20), '.0123456789')) + CAST('0' || substr(source."x", 20) AS REAL)
            WHEN source."x" GLOB '[0-9][0-9]:[0-9][0-9]*' AND julianday(source."x")
                THEN strftime('%s', substr(source."x", 1, 8) || ltrim(substr(source."x", 9), '.0123456789')) + CAST('0' || substr(source."x", 9) AS REAL) - strftime('%s', '00:00')
            ELSE json_extract('{}', 'sql_outliers: ' || 'Column "x" holds ' || CASE typeof(source."x") WHEN 'blob' THEN 'a blob' ELSE '"' || substr(source."x", 1, 80) || '"' END || ', which is not a number or an ISO time. Correct it, or make it NULL in a view.')
        END
    AND found.x2 IS CASE
            WHEN +source."y" <= 9e999 OR CAST(source."y" AS REAL) = source."y" THEN CAST(source."y" AS REAL)
            WHEN source."y" IS NULL OR lower(trim(source."y")) IN ('', 'nan') THEN NULL
            WHEN lower(trim(source."y", ' +-')) IN ('inf', 'infinity') THEN CASE WHEN instr(source."y", '-') THEN -9e999 ELSE 9e999 END
            WHEN source."y" GLOB '[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]*' AND julianday(source."y") AND date(substr(source."y", 1, 10), '+0 days') = substr(source."y", 1, 10)
                THEN strftime('%s', substr(source."y", 1, 19) || ltrim(substr(source."y", 20), '.0123456789')) + CAST('0' || substr(source."y", 20) AS REAL)
            WHEN source."y" GLOB '[0-9][0-9]:[0-9][0-9]*' AND julianday(source."y")
                THEN strftime('%s', substr(source."y", 1, 8) || ltrim(substr(source."y", 9), '.0123456789')) + CAST('0' || substr(source."y", 9) AS REAL) - strftime('%s', '00:00')
            ELSE json_extract('{}', 'sql_outliers: ' || 'Column "y" holds ' || CASE typeof(source."y") WHEN 'blob' THEN 'a blob' ELSE '"' || substr(source."y", 1, 80) || '"' END || ', which is not a number or an ISO time. Correct it, or make it NULL in a view.')
        END
ORDER BY found.outlier_score DESC NULLS LAST
LIMIT (
    SELECT CASE WHEN judged IS NULL AND obstacle IS NOT NULL
        THEN json_extract('{}', 'sql_outliers: ' || 'No row could be judged: ' || obstacle || '.')
        ELSE -1
    END
    FROM tally
)
