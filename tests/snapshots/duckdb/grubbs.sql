WITH
source AS (SELECT * FROM "t"),
source_again AS (SELECT * FROM "t"),
points AS MATERIALIZED (
    SELECT 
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
    END AS x1
    FROM (SELECT "x" AS v1 FROM source) AS chosen
),
baseline_values AS NOT MATERIALIZED (
    SELECT x1 AS x FROM points
    WHERE isfinite(x1)
),
first_moments AS MATERIALIZED (
    SELECT count(*) AS rows, favg(x) AS mean,
        stddev_samp(CASE WHEN x BETWEEN -1e140 AND 1e140 THEN x ELSE sign(x) * 1e140 END) AS deviation
    FROM baseline_values
),
delicate AS (
    SELECT CASE WHEN isfinite(mean) THEN mean ELSE 0 END AS origin,
        CASE WHEN abs(mean) + deviation < 1e-100 THEN 2.778448436856347e-163 WHEN abs(mean) + deviation <= 1e100 OR rows < 2 THEN 1 ELSE 3.599131035634557e+162 END AS unit
    FROM first_moments
    WHERE abs(mean) + deviation NOT BETWEEN 1e-100 AND 1e100 OR deviation BETWEEN 1e-300 AND abs(mean) / 1e4
),
second_moments AS (
    SELECT min(origin) AS origin, favg(x) * min(unit) AS centre, stddev_samp(x) * min(unit) AS spread
    FROM (
        SELECT origin, unit, x / unit - origin / unit AS x
        FROM delicate CROSS JOIN baseline_values
    ) AS shifted_values
),
moments AS (
    SELECT rows, coalesce(second_moments.origin, mean) AS origin,
        coalesce(second_moments.centre, 0) AS centre, coalesce(second_moments.centre, 0) AS lower, coalesce(second_moments.centre, 0) AS upper, false AS noted,
        CASE WHEN second_moments.spread <= 8.881784197001252e-16 * abs(second_moments.origin) THEN 0 ELSE coalesce(second_moments.spread, deviation) END AS spread
    FROM first_moments LEFT JOIN second_moments ON true
),
-- The critical value for each size of group, as a Chebyshev series in ln(ln(rows - 1)).
critical_terms(degree, weight) AS (VALUES
    (0, 3.8193372678078474e0), (1, 3.2656319391435598e0), (2, 0.592903394650064e0), (3, 0.09237050206224216e0),
    (4, 0.06894398016838393e0), (5, (-0.0039626940475525e0)), (6, (-0.011847724031678447e0)), (7, 0.001463377723493669e0),
    (8, 0.002482424868237518e0), (9, 0.0004337948187851495e0), (10, (-0.000840539105411362e0)), (11, (-0.0003403784399860002e0)),
    (12, 0.0003317086501608609e0), (13, 0.00010437375282910813e0), (14, (-9.762107528628157e-05)), (15, (-2.3520684281152546e-05)),
    (16, 1.8317392845285742e-05), (17, 6.616998886466396e-06), (18, (-1.5916362840094106e-06)), (19, (-2.5166037630324947e-06)),
    (20, (-1.0617473107918842e-07)), (21, 8.393767076852833e-07), (22, 1.6208328618632413e-08), (23, (-2.0229309963745022e-07)),
    (24, 1.3280188421186821e-08), (25, 3.37440970868796e-08), (26, (-3.036701246189823e-09)), (27, (-4.7116584511647635e-09)),
    (28, (-1.037000105035128e-09)), (29, 1.3566301277882213e-09), (30, 7.789052518693049e-10), (31, (-6.117412271543373e-10)),
    (32, (-2.418704939769333e-10)), (33, 2.016876879425943e-10), (34, 5.473330620177555e-11), (35, (-4.3382627502102736e-11)),
    (36, (-1.4522776868260234e-11)), (37, 5.806005831068037e-12), (38, 5.277385424866647e-12)
),
critical_values AS (
    SELECT rows, sum(weight * cos(degree * acos((ln(ln(rows - 1)) - 1.4777936049413136e0) / 1.921188197768179e0))) AS cut
    FROM (SELECT DISTINCT rows FROM first_moments WHERE rows > 2) AS sizes CROSS JOIN critical_terms
    GROUP BY rows
),
fits AS (
    SELECT moments.*, cut, CASE WHEN rows > 2 THEN CAST('inf' AS DOUBLE) END AS highest
    FROM moments LEFT JOIN critical_values USING (rows)
),
baselines AS MATERIALIZED (
    SELECT *, rows > 1 AND highest > cut AS can_judge,
        CASE WHEN rows > 1 AND highest > cut THEN origin + (lower - CASE WHEN spread > 0 THEN cut * spread * 0.999999e0 ELSE CAST('inf' AS DOUBLE) END) ELSE 0 END AS safe_low,
        CASE WHEN rows > 1 AND highest > cut THEN origin + (upper + CASE WHEN spread > 0 THEN cut * spread * 0.999999e0 ELSE CAST('inf' AS DOUBLE) END) ELSE 0 END AS safe_high
    FROM fits
),
suspects AS MATERIALIZED (
    SELECT points.*
    FROM baselines CROSS JOIN points
    WHERE (((x1 >= safe_high) >= (x1 > safe_low)))
),
cells AS (
    SELECT *, x1 AS x, 1 AS blame FROM suspects
),
cell_scores AS (
    SELECT cells.*, rows, origin, centre, lower, upper, spread, cut, highest, noted, can_judge, 
        CASE
            WHEN isnan(x) THEN NULL
            WHEN isinf(x)
                THEN CAST('inf' AS DOUBLE)
            WHEN can_judge AND spread > 0 THEN greatest(x - origin - upper, lower - (x - origin), 0) / spread
            WHEN can_judge THEN 0e0
        END AS score
    FROM baselines CROSS JOIN cells
),
measured AS MATERIALIZED (
    SELECT *, isinf(score) OR (score IS NOT NULL AND score > cut) AS is_flagged
    FROM cell_scores
),
scores AS (
    SELECT CASE WHEN row_number() OVER (PARTITION BY x1 ORDER BY x1) = 1 THEN [x1] END AS point,
        score, is_flagged, x, blame, noted, cut, origin + centre AS expected,
        CASE WHEN can_judge THEN origin + (lower - cut * spread) ELSE -CAST('inf' AS DOUBLE) END AS low,
        CASE WHEN can_judge THEN origin + (upper + cut * spread) ELSE CAST('inf' AS DOUBLE) END AS high,
        nullif('', '') AS obstacle
    FROM (SELECT unnest(list(measured), max_depth := 2) FROM measured WHERE is_flagged)
),
verdicts AS MATERIALIZED (
    SELECT ranked.*, rank() OVER (ORDER BY score DESC NULLS LAST) AS rank,
        CASE WHEN score IS NOT NULL THEN isinf(score) OR coalesce(
            is_flagged
        , false) END AS is_outlier
    FROM scores AS ranked
),
scaled AS (
    SELECT *, [typeof((SELECT source."x" FROM source))][blame] AS type,
        CASE WHEN isfinite(x) THEN least(high - low, 100 * greatest(low - x, x - high)) ELSE 0 END AS scale
    FROM verdicts WHERE point IS NOT NULL
),
worded AS (
    SELECT *,
        CASE WHEN is_outlier THEN CASE
        WHEN isinf(x) THEN CASE WHEN x > 0 THEN 'Infinity' ELSE '-Infinity' END
        WHEN abs(x) > 9e12 OR substr(type, 1, 5) NOT IN ('DATE', 'TIME', 'TIME ', 'TIME_', 'TIMES', 'INTER')
            THEN printf('%.15g', 0 + round(x, CAST(least(greatest(3 - floor(log10(least(abs(x), abs(least(abs(x) / 1e6, scale)), 1e9) + 1e-300)), 0), 300) AS INTEGER)))
        WHEN type = 'DATE' THEN CAST(CAST(epoch_ms(CAST(x * 1000 AS BIGINT)) AS DATE) AS VARCHAR)
        WHEN type LIKE 'TIMESTAMP%'
            THEN epoch_ms(CAST(x * 1000 AS BIGINT)) || if(type LIKE '%ZONE', ' UTC', '')
        ELSE CAST(to_milliseconds(CAST(x * 1000 AS BIGINT)) AS VARCHAR)
    END END AS value_text,
        CASE WHEN is_outlier THEN CASE
        WHEN isinf(low) THEN CASE WHEN low > 0 THEN 'Infinity' ELSE '-Infinity' END
        WHEN abs(low) > 9e12 OR substr(type, 1, 5) NOT IN ('DATE', 'TIME', 'TIME ', 'TIME_', 'TIMES', 'INTER')
            THEN printf('%.15g', 0 + round(low, CAST(least(greatest(3 - floor(log10(least(abs(low), abs(scale), 1e9) + 1e-300)), 0), 300) AS INTEGER)))
        WHEN type = 'DATE' THEN CAST(CAST(epoch_ms(CAST(low * 1000 AS BIGINT)) AS DATE) AS VARCHAR)
        WHEN type LIKE 'TIMESTAMP%'
            THEN epoch_ms(CAST(low * 1000 AS BIGINT)) || if(type LIKE '%ZONE', ' UTC', '')
        ELSE CAST(to_milliseconds(CAST(low * 1000 AS BIGINT)) AS VARCHAR)
    END END AS low_text,
        CASE WHEN is_outlier THEN CASE
        WHEN isinf(high) THEN CASE WHEN high > 0 THEN 'Infinity' ELSE '-Infinity' END
        WHEN abs(high) > 9e12 OR substr(type, 1, 5) NOT IN ('DATE', 'TIME', 'TIME ', 'TIME_', 'TIMES', 'INTER')
            THEN printf('%.15g', 0 + round(high, CAST(least(greatest(3 - floor(log10(least(abs(high), abs(scale), 1e9) + 1e-300)), 0), 300) AS INTEGER)))
        WHEN type = 'DATE' THEN CAST(CAST(epoch_ms(CAST(high * 1000 AS BIGINT)) AS DATE) AS VARCHAR)
        WHEN type LIKE 'TIMESTAMP%'
            THEN epoch_ms(CAST(high * 1000 AS BIGINT)) || if(type LIKE '%ZONE', ' UTC', '')
        ELSE CAST(to_milliseconds(CAST(high * 1000 AS BIGINT)) AS VARCHAR)
    END END AS high_text
    FROM scaled
),
explained AS (
    SELECT *, CASE
        WHEN is_outlier IS NOT TRUE THEN obstacle
        WHEN isinf(x) THEN concat('x', ' is ', value_text)
        WHEN isinf(high) THEN concat('x', ' ', value_text, ' is below the normal range, which starts at ', low_text)
        WHEN isinf(low) THEN concat('x', ' ', value_text, ' is above the normal range, which ends at ', high_text)
        ELSE concat('x', ' ', value_text, ' is ', CASE WHEN x > high THEN 'above' ELSE 'below' END, ' the normal range ', low_text, ' to ', high_text)
    END AS reason
    FROM worded
),
tally AS (
    SELECT
        sum(hash(score)) FILTER (is_flagged) AS fingerprint,
        nullif((SELECT count(*) FROM points) - count(*) + count(score), 0) AS judged,
        arg_max(CASE WHEN score IS NULL THEN CASE
            WHEN isnan(x) THEN 'its value is missing'
            ELSE concat('the test needs 3 rows, but has ', concat(rows, CASE rows WHEN 1 THEN ' row' ELSE ' rows' END), '. Use larger groups')
        END END, CASE WHEN isnan(x) THEN -1 ELSE coalesce(rows, 0) END) FILTER (score IS NULL) AS obstacle,
        count(*) - count(score) AS unjudged
    FROM measured
),
findings AS (
    SELECT
        row(point[1]) AS _outlier_key,
        is_outlier,
        score AS outlier_score,
        rank AS outlier_rank,
        'x' AS outlier_column,
        expected AS outlier_expected,
        low AS outlier_low,
        high AS outlier_high,
        reason AS outlier_reason,
        cut AS outlier_critical
    FROM explained
    WHERE is_outlier
),
source_rows AS (
    SELECT COLUMNS(lambda name: lower(name) NOT IN ['is_outlier', 'outlier_score', 'outlier_rank', 'outlier_column', 'outlier_expected', 'outlier_low', 'outlier_high', 'outlier_reason', 'outlier_critical']),
row(
            CASE
        WHEN regexp_full_match(typeof("x"), '\w*INT(EGER)?|DOUBLE|FLOAT|DECIMAL[(0-9,)]*|BOOLEAN|BIGNUM|"NULL"')
            THEN coalesce(TRY_CAST("x" AS DOUBLE), 'nan')
        WHEN regexp_full_match(typeof("x"), 'DATE|TIMESTAMP\w*')
            THEN coalesce(epoch(TRY_CAST("x" AS TIMESTAMP)), TRY_CAST(CAST(TRY_CAST("x" AS TIMESTAMP) AS VARCHAR) AS DOUBLE), CAST('nan' AS DOUBLE))
        WHEN typeof("x") = 'TIMESTAMP WITH TIME ZONE' THEN coalesce(epoch(TRY_CAST("x" AS TIMESTAMPTZ)), TRY_CAST(CAST(TRY_CAST("x" AS TIMESTAMPTZ) AS VARCHAR) AS DOUBLE), CAST('nan' AS DOUBLE))
        WHEN typeof("x") = 'TIME' THEN coalesce(epoch(TRY_CAST("x" AS TIME)), TRY_CAST(CAST(TRY_CAST("x" AS TIME) AS VARCHAR) AS DOUBLE), CAST('nan' AS DOUBLE))
        WHEN typeof("x") = 'TIME_NS' THEN coalesce(epoch(TRY_CAST("x" AS TIME_NS)), TRY_CAST(CAST(TRY_CAST("x" AS TIME_NS) AS VARCHAR) AS DOUBLE), CAST('nan' AS DOUBLE))
        WHEN typeof("x") = 'TIME WITH TIME ZONE' THEN coalesce(epoch(TRY_CAST("x" AS TIMETZ)), TRY_CAST(CAST(TRY_CAST("x" AS TIMETZ) AS VARCHAR) AS DOUBLE), CAST('nan' AS DOUBLE))
        WHEN typeof("x") = 'INTERVAL' THEN coalesce(epoch(TRY_CAST("x" AS INTERVAL)), TRY_CAST(CAST(TRY_CAST("x" AS INTERVAL) AS VARCHAR) AS DOUBLE), CAST('nan' AS DOUBLE))
        ELSE CAST(error('Column "' || 'x' || '" is ' || typeof("x")
    || ', not a number or a time. ' || if(typeof("x") LIKE '%]',
        'A list of numbers will do for knn, distance, lof, iforest and mahalanobis, without scale, nested_loop or cells.',
        'Leave it out, or cast it in a CTE or view.')) AS DOUBLE)
    END
        ) AS _outlier_key
    FROM source_again
),
result AS MATERIALIZED (
    SELECT source_rows.* EXCLUDE (_outlier_key), found.is_outlier, found.outlier_score, found.outlier_rank, found.outlier_column, found.outlier_expected, found.outlier_low, found.outlier_high, found.outlier_reason, found.outlier_critical
    FROM findings AS found JOIN source_rows ON source_rows._outlier_key IS NOT DISTINCT FROM found._outlier_key
)
SELECT * FROM (
    SELECT * FROM result
    UNION ALL BY NAME
    SELECT CAST(error(problem) AS BOOLEAN) AS is_outlier
    FROM (
        SELECT CASE
            WHEN fingerprint IS DISTINCT FROM (SELECT sum(hash(outlier_score)) FROM result)
                THEN 'The source gave different rows on a second read, as a sample or a stream does. Store it in a table first.'
            WHEN judged IS NULL THEN 'No row could be judged: ' || obstacle || '.'
        END AS problem
        FROM tally
    )
    WHERE problem IS NOT NULL
    OFFSET 0
)
ORDER BY outlier_score DESC NULLS LAST
