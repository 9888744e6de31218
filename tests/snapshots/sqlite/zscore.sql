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
        END AS x1
    FROM (SELECT source."x" AS v1 FROM source) AS chosen
    UNION ALL SELECT * FROM points WHERE 0  -- so that joins index it
),
baseline_values AS NOT MATERIALIZED (
    SELECT x1 AS x FROM points
    WHERE abs(x1) < 9e999
),
first_moments AS MATERIALIZED (
    SELECT count(*) AS rows, avg(x) AS mean,
        max(abs(x)) AS deviation
    FROM baseline_values
    UNION ALL SELECT * FROM first_moments WHERE 0  -- so that joins index it
),
delicate AS MATERIALIZED (
    SELECT CASE WHEN abs(mean) < 9e999 THEN mean ELSE 0 END AS origin,
        CASE WHEN abs(mean) + deviation < 1e-100 THEN 2.778448436856347e-163 WHEN abs(mean) + deviation <= 1e100 OR rows < 2 THEN 1 ELSE 3.599131035634557e+162 END AS unit
    FROM first_moments
    UNION ALL SELECT * FROM delicate WHERE 0  -- so that joins index it
),
second_moments AS MATERIALIZED (
    SELECT min(origin) AS origin, avg(x) * min(unit) AS centre, sqrt(max(0, sum((x) * (x)) - count(x) * avg(x) * avg(x)) / (count(x) - 1)) * min(unit) AS spread
    FROM (
        SELECT origin, unit, x / unit - origin / unit AS x
        FROM delicate CROSS JOIN baseline_values LIMIT -1 OFFSET 0
    ) AS shifted_values
    UNION ALL SELECT * FROM second_moments WHERE 0  -- so that joins index it
),
moments AS (
    SELECT rows, coalesce(second_moments.origin, mean) AS origin,
        coalesce(second_moments.centre, 0) AS centre, coalesce(second_moments.centre, 0) AS lower, coalesce(second_moments.centre, 0) AS upper, false AS noted,
        CASE WHEN second_moments.spread <= 8.881784197001252e-16 * abs(second_moments.origin) THEN 0 ELSE coalesce(second_moments.spread, deviation) END AS spread
    FROM first_moments LEFT JOIN second_moments ON true
),
fits AS (SELECT *, 3.0e0 AS cut, (rows - 1) / sqrt(nullif(rows, 0)) AS highest FROM moments),
baselines AS MATERIALIZED (
    SELECT *, rows > 1 AND highest > cut AS can_judge,
        CASE WHEN rows > 1 AND highest > cut THEN origin + (lower - CASE WHEN spread > 0 THEN cut * spread * 0.999999e0 ELSE 9e999 END) ELSE 0 END AS safe_low,
        CASE WHEN rows > 1 AND highest > cut THEN origin + (upper + CASE WHEN spread > 0 THEN cut * spread * 0.999999e0 ELSE 9e999 END) ELSE 0 END AS safe_high
    FROM fits
    UNION ALL SELECT * FROM baselines WHERE 0  -- so that joins index it
),
suspects AS MATERIALIZED (
    SELECT points.*
    FROM baselines CROSS JOIN points
    WHERE ((x1 > safe_low AND x1 < safe_high) IS NOT TRUE)
    UNION ALL SELECT * FROM suspects WHERE 0  -- so that joins index it
),
cells AS (
    SELECT *, x1 AS x, 1 AS blame FROM suspects
),
cell_scores AS (
    SELECT cells.*, rows, origin, centre, lower, upper, spread, cut, highest, noted, can_judge, 
        CASE
            WHEN (x IS NULL) THEN NULL
            WHEN (abs(x) IS 9e999)
                THEN 9e999
            WHEN can_judge AND spread > 0 THEN max(x - origin - upper, lower - (x - origin), 0) / spread
            WHEN can_judge THEN 0e0
        END AS score
    FROM baselines CROSS JOIN cells
),
measured AS MATERIALIZED (
    SELECT *, (abs(score) IS 9e999) OR (score IS NOT NULL AND score > cut) AS is_flagged
    FROM cell_scores
    UNION ALL SELECT * FROM measured WHERE 0  -- so that joins index it
),
scores AS (
    SELECT row_id,
        score, is_flagged, x, blame, noted, cut, origin + centre AS expected,
        CASE WHEN can_judge THEN origin + (lower - cut * spread) ELSE -9e999 END AS low,
        CASE WHEN can_judge THEN origin + (upper + cut * spread) ELSE 9e999 END AS high,
        nullif('', '') AS obstacle
    FROM measured WHERE is_flagged
),
verdicts AS MATERIALIZED (
    SELECT ranked.*, rank() OVER (ORDER BY score DESC NULLS LAST) AS rank,
        CASE WHEN score IS NOT NULL THEN (abs(score) IS 9e999) OR coalesce(
            is_flagged
        , false) END AS is_outlier
    FROM scores AS ranked
    UNION ALL SELECT * FROM verdicts WHERE 0  -- so that joins index it
),
scaled AS (
    SELECT *, CASE blame WHEN 1 THEN coalesce((
        SELECT CASE
            WHEN source."x" GLOB '[0-9][0-9]:[0-9][0-9]*' THEN 'TIME'
            WHEN source."x" GLOB '[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]*' THEN coalesce((
                SELECT CASE WHEN substr(source."x", 17) GLOB '*[Z+-]*' THEN 'TIMESTAMP WITH TIME ZONE' ELSE 'TIMESTAMP' END
                FROM source WHERE length(source."x") > 10
            ), 'DATE')
        END
        FROM source WHERE trim(source."x") <> ''
    ), 'DOUBLE') END AS type,
        CASE WHEN abs(x) < 9e999 THEN min(high - low, 100 * max(low - x, x - high)) ELSE 0 END AS scale
    FROM verdicts
),
worded AS (
    SELECT *,
        CASE WHEN is_outlier THEN CASE
        WHEN (abs(x) IS 9e999) THEN CASE WHEN x > 0 THEN 'Infinity' ELSE '-Infinity' END
        WHEN abs(x) > 9e12 OR substr(type, 1, 5) NOT IN ('DATE', 'TIME', 'TIME ', 'TIME_', 'TIMES', 'INTER')
            THEN replace(printf('%.15g', 0 + CASE WHEN abs(x) < 1e-15 THEN x ELSE round(x, CAST(min(max(3 - floor(log10(min(abs(x), abs(min(abs(x) / 1e6, scale)), 1e9) + 1e-300)), 0), 300) AS INTEGER)) END), '.0e', 'e')
        WHEN type = 'DATE' THEN coalesce(date(x, 'unixepoch'), x)
        ELSE coalesce(rtrim(rtrim(strftime(CASE type WHEN 'TIME' THEN '' ELSE '%Y-%m-%d ' END || '%H:%M:%f', x, 'unixepoch'), '0'), '.'), x)
            || CASE WHEN type LIKE '%ZONE' THEN ' UTC' ELSE '' END
    END END AS value_text,
        CASE WHEN is_outlier THEN CASE
        WHEN (abs(low) IS 9e999) THEN CASE WHEN low > 0 THEN 'Infinity' ELSE '-Infinity' END
        WHEN abs(low) > 9e12 OR substr(type, 1, 5) NOT IN ('DATE', 'TIME', 'TIME ', 'TIME_', 'TIMES', 'INTER')
            THEN replace(printf('%.15g', 0 + CASE WHEN abs(low) < 1e-15 THEN low ELSE round(low, CAST(min(max(3 - floor(log10(min(abs(low), abs(scale), 1e9) + 1e-300)), 0), 300) AS INTEGER)) END), '.0e', 'e')
        WHEN type = 'DATE' THEN coalesce(date(low, 'unixepoch'), low)
        ELSE coalesce(rtrim(rtrim(strftime(CASE type WHEN 'TIME' THEN '' ELSE '%Y-%m-%d ' END || '%H:%M:%f', low, 'unixepoch'), '0'), '.'), low)
            || CASE WHEN type LIKE '%ZONE' THEN ' UTC' ELSE '' END
    END END AS low_text,
        CASE WHEN is_outlier THEN CASE
        WHEN (abs(high) IS 9e999) THEN CASE WHEN high > 0 THEN 'Infinity' ELSE '-Infinity' END
        WHEN abs(high) > 9e12 OR substr(type, 1, 5) NOT IN ('DATE', 'TIME', 'TIME ', 'TIME_', 'TIMES', 'INTER')
            THEN replace(printf('%.15g', 0 + CASE WHEN abs(high) < 1e-15 THEN high ELSE round(high, CAST(min(max(3 - floor(log10(min(abs(high), abs(scale), 1e9) + 1e-300)), 0), 300) AS INTEGER)) END), '.0e', 'e')
        WHEN type = 'DATE' THEN coalesce(date(high, 'unixepoch'), high)
        ELSE coalesce(rtrim(rtrim(strftime(CASE type WHEN 'TIME' THEN '' ELSE '%Y-%m-%d ' END || '%H:%M:%f', high, 'unixepoch'), '0'), '.'), high)
            || CASE WHEN type LIKE '%ZONE' THEN ' UTC' ELSE '' END
    END END AS high_text
    FROM scaled
),
explained AS (
    SELECT *, CASE
        WHEN is_outlier IS NOT TRUE THEN obstacle
        WHEN (abs(x) IS 9e999) THEN 'x' || ' is ' || value_text
        WHEN (abs(high) IS 9e999) THEN 'x' || ' ' || value_text || ' is below the normal range, which starts at ' || low_text
        WHEN (abs(low) IS 9e999) THEN 'x' || ' ' || value_text || ' is above the normal range, which ends at ' || high_text
        ELSE 'x' || ' ' || value_text || ' is ' || CASE WHEN x > high THEN 'above' ELSE 'below' END || ' the normal range ' || low_text || ' to ' || high_text
    END AS reason
    FROM worded
),
tally AS MATERIALIZED (
    SELECT
        nullif((SELECT count(*) FROM points) - count(*) + count(score), 0) AS judged,
        (SELECT CASE WHEN score IS NULL THEN CASE
            WHEN (x IS NULL) THEN 'its value is missing'
            ELSE rows || CASE rows WHEN 1 THEN ' row' ELSE ' rows' END || ' cannot pass z = ' || printf('%.2f', CAST(highest AS REAL)) || ', but threshold is 3. Use grubbs or mad, which suit small groups'
        END END FROM measured WHERE score IS NULL ORDER BY CASE WHEN (x IS NULL) THEN -1 ELSE coalesce(rows, 0) END DESC LIMIT 1) AS obstacle,
        count(*) - count(score) AS unjudged
    FROM measured
    UNION ALL SELECT * FROM tally WHERE 0  -- so that joins index it
),
findings AS MATERIALIZED (
    SELECT
        row_id AS _outlier_key,
        is_outlier,
        score AS outlier_score,
        rank AS outlier_rank,
        'x' AS outlier_column,
        expected AS outlier_expected,
        low AS outlier_low,
        high AS outlier_high,
        reason AS outlier_reason
    FROM explained
    WHERE is_outlier
    UNION ALL SELECT * FROM findings WHERE 0  -- so that joins index it
),
found_points AS MATERIALIZED (
    SELECT *
    FROM (
        SELECT findings.*, x1, row_number() OVER (PARTITION BY x1) AS copy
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
ORDER BY found.outlier_score DESC NULLS LAST
LIMIT (
    SELECT CASE WHEN judged IS NULL AND obstacle IS NOT NULL
        THEN json_extract('{}', 'sql_outliers: ' || 'No row could be judged: ' || obstacle || '.')
        ELSE -1
    END
    FROM tally
)
