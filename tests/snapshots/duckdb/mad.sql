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
medians AS MATERIALIZED (
    SELECT count(*) AS rows, median(x) AS centre, mad(x) AS mad
    FROM baseline_values
),
quantiles AS (
    SELECT rows, centre, centre AS lower, centre AS upper, 1.4826e0 * mad AS spread,
        CASE rows WHEN 1 THEN 0 WHEN 2 THEN 1 / 1.4826e0 ELSE CAST('inf' AS DOUBLE) END AS highest
    FROM medians
),
flat AS (
    SELECT centre FROM quantiles WHERE spread <= 8.881784197001252e-16 * abs(centre)
),
stand_ins AS (
    SELECT 1.2533e0 * favg(abs(x - centre)) AS stand_in
    FROM flat CROSS JOIN baseline_values
),
fits AS (
    SELECT rows, 0 AS origin, centre, lower, upper, 3.5e0 AS cut, NOT stand_in <= 8.881784197001252e-16 * abs(centre) AS noted,
        CASE WHEN stand_in IS NULL THEN spread WHEN NOT stand_in <= 8.881784197001252e-16 * abs(centre) THEN stand_in ELSE 0 END AS spread,
        CASE WHEN NOT stand_in <= 8.881784197001252e-16 * abs(centre) THEN rows / 1.2533e0 ELSE highest END AS highest
    FROM quantiles LEFT JOIN stand_ins ON true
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
    END || CASE WHEN is_outlier AND noted AND isfinite(x) THEN '; the MAD is 0, so the range comes from the mean absolute deviation' ELSE '' END AS reason
    FROM worded
),
tally AS (
    SELECT
        sum(hash(score)) FILTER (is_flagged) AS fingerprint,
        nullif((SELECT count(*) FROM points) - count(*) + count(score), 0) AS judged,
        arg_max(CASE WHEN score IS NULL THEN CASE
            WHEN isnan(x) THEN 'its value is missing'
            ELSE concat(concat(rows, CASE rows WHEN 1 THEN ' row' ELSE ' rows' END), ' cannot pass score = ', printf('%.2f', CAST(highest AS DOUBLE)), ', but threshold is 3.5. Use larger groups or a lower threshold')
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
        reason AS outlier_reason
    FROM explained
    WHERE is_outlier
),
source_rows AS (
    SELECT COLUMNS(lambda name: lower(name) NOT IN ['is_outlier', 'outlier_score', 'outlier_rank', 'outlier_column', 'outlier_expected', 'outlier_low', 'outlier_high', 'outlier_reason']),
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
    SELECT source_rows.* EXCLUDE (_outlier_key), found.is_outlier, found.outlier_score, found.outlier_rank, found.outlier_column, found.outlier_expected, found.outlier_low, found.outlier_high, found.outlier_reason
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
