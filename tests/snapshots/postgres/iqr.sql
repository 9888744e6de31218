WITH
-- Adding no_rows to a step changes only the planner's guess at its size. Run SET jit = off first, to save seconds.
no_rows AS NOT MATERIALIZED (SELECT FROM generate_series(1, (SELECT 0))),
source AS MATERIALIZED (SELECT * FROM (
    SELECT * FROM "t"
) AS step FULL JOIN no_rows ON false),
points AS MATERIALIZED (SELECT * FROM (
    SELECT row_number() OVER () AS row_id, g1, 
        coalesce(CASE
            WHEN pg_typeof(v1) IN (regtype 'date', regtype 'timestamp') THEN extract(epoch FROM v1::text::timestamp)
            WHEN pg_typeof(v1) IN (regtype 'time', regtype 'interval') THEN extract(epoch FROM v1::text::interval)
            WHEN pg_typeof(v1) = regtype 'timestamptz' THEN extract(epoch FROM v1::text::timestamptz)
            WHEN pg_typeof(v1) = regtype 'boolean' THEN (v1::text = 'true')::integer
            WHEN pg_typeof(v1) = regtype 'real' THEN v1::text::real
            ELSE nullif(v1::text, '')::float8
        END, 'NaN') AS x1
    FROM (SELECT source."shop" AS g1, source."x" AS v1 FROM source) AS chosen
) AS step FULL JOIN no_rows ON false),
baseline_values AS NOT MATERIALIZED (
    SELECT g1, x1 AS x FROM points
    WHERE abs(x1) < 'Infinity'::float8
),
quartiles AS MATERIALIZED (SELECT * FROM (
    SELECT g1, count(*) AS rows,
        percentile_cont(0.25) WITHIN GROUP (ORDER BY x) AS lower,
        percentile_cont(0.5) WITHIN GROUP (ORDER BY x) AS centre,
        percentile_cont(0.75) WITHIN GROUP (ORDER BY x) AS upper
    FROM baseline_values
    GROUP BY g1
) AS step FULL JOIN no_rows ON false),
quantiles AS (
    SELECT *, upper - lower AS spread,
        CASE rows WHEN 1 THEN 0 WHEN 2 THEN 0.5e0 WHEN 3 THEN 1 WHEN 4 THEN 3 ELSE 'Infinity'::float8 END AS highest
    FROM quartiles
),
flat AS MATERIALIZED (SELECT * FROM (
    SELECT g1, centre FROM quantiles WHERE spread <= 8.881784197001252e-16 * abs(centre)
) AS step FULL JOIN no_rows ON false),
stand_ins AS MATERIALIZED (SELECT * FROM (
    SELECT flat.g1, 1.6907017e0 * sum(abs(x - centre)) / count(*) AS stand_in
    FROM baseline_values JOIN flat ON ARRAY[baseline_values.g1] = ARRAY[flat.g1]
    GROUP BY flat.g1
) AS step FULL JOIN no_rows ON false),
fits AS (
    SELECT quantiles.g1, rows, 0 AS origin, centre, lower, upper, 1.5e0 AS cut, NOT stand_in <= 8.881784197001252e-16 * abs(centre) AS noted,
        CASE WHEN stand_in IS NULL THEN spread WHEN NOT stand_in <= 8.881784197001252e-16 * abs(centre) THEN stand_in ELSE 0 END AS spread,
        CASE WHEN NOT stand_in <= 8.881784197001252e-16 * abs(centre) THEN rows / 1.6907017e0 ELSE highest END AS highest
    FROM quantiles LEFT JOIN stand_ins ON ARRAY[quantiles.g1] = ARRAY[stand_ins.g1]
),
baselines AS MATERIALIZED (SELECT * FROM (
    SELECT *, rows > 1 AND highest > cut AS can_judge,
        CASE WHEN rows > 1 AND highest > cut THEN origin + (lower - CASE WHEN spread > 0 THEN cut * spread * 0.999999e0 ELSE 'Infinity'::float8 END) ELSE 0 END AS safe_low,
        CASE WHEN rows > 1 AND highest > cut THEN origin + (upper + CASE WHEN spread > 0 THEN cut * spread * 0.999999e0 ELSE 'Infinity'::float8 END) ELSE 0 END AS safe_high
    FROM fits
) AS step FULL JOIN no_rows ON false),
suspects AS MATERIALIZED (SELECT * FROM (
    SELECT points.*
    FROM points LEFT JOIN baselines ON ARRAY[points.g1] = ARRAY[baselines.g1]
    WHERE ((x1 > safe_low AND x1 < safe_high) IS NOT TRUE OR safe_low IS NULL)
) AS step FULL JOIN no_rows ON false),
cells AS (
    SELECT *, x1 AS x, 1 AS blame FROM suspects
),
cell_scores AS (
    SELECT cells.*, rows, origin, centre, lower, upper, spread, cut, highest, noted, can_judge, 
        CASE
            WHEN (x = 'NaN') THEN NULL
            WHEN (abs(x) = 'Infinity'::float8)
                THEN 'Infinity'::float8
            WHEN can_judge AND spread > 0 THEN greatest(x - origin - upper, lower - (x - origin), 0) / spread
            WHEN can_judge THEN 0e0
        END AS score
    FROM cells LEFT JOIN baselines ON ARRAY[cells.g1] = ARRAY[baselines.g1]
),
measured AS MATERIALIZED (SELECT * FROM (
    SELECT *, (abs(score) = 'Infinity'::float8) OR (score IS NOT NULL AND score > cut) AS is_flagged
    FROM cell_scores
) AS step FULL JOIN no_rows ON false),
scores AS (
    SELECT g1, row_id,
        score, is_flagged, x, blame, noted, cut, origin + centre AS expected,
        CASE WHEN can_judge THEN origin + (lower - cut * spread) ELSE -'Infinity'::float8 END AS low,
        CASE WHEN can_judge THEN origin + (upper + cut * spread) ELSE 'Infinity'::float8 END AS high,
        nullif('', '') AS obstacle
    FROM measured WHERE is_flagged
),
verdicts AS MATERIALIZED (SELECT * FROM (
    SELECT ranked.*, rank() OVER (ORDER BY score DESC NULLS LAST) AS rank,
        CASE WHEN score IS NOT NULL THEN (abs(score) = 'Infinity'::float8) OR coalesce(
            is_flagged
        , false) END AS is_outlier
    FROM scores AS ranked
) AS step FULL JOIN no_rows ON false),
scaled AS (
    SELECT *, CASE blame WHEN 1 THEN (SELECT upper(CAST(pg_typeof(source."x") AS text)) FROM source LIMIT 1) WHEN 2 THEN (SELECT upper(CAST(pg_typeof(source."shop") AS text)) FROM source LIMIT 1) END AS type,
        CASE WHEN abs(x) < 'Infinity'::float8 THEN least(high - low, 100 * greatest(low - x, x - high)) ELSE 0 END AS scale
    FROM verdicts
),
worded AS (
    SELECT *,
        CASE WHEN is_outlier THEN CASE
        WHEN (abs(x) = 'Infinity'::float8) THEN CASE WHEN x > 0 THEN 'Infinity' ELSE '-Infinity' END
        WHEN abs(x) > 9e12 OR substr(type, 1, 5) NOT IN ('DATE', 'TIME', 'TIME ', 'TIME_', 'TIMES', 'INTER')
            THEN round(x::numeric, CAST(least(greatest(3 - floor(log10(least(abs(x), abs(least(abs(x) / 1e6, scale)), 1e9) + 1e-300)), 0), 300) AS INTEGER))::float8::text
        WHEN type = 'DATE' THEN CAST(CAST(to_timestamp(round(x * 1000) / 1000) AT TIME ZONE 'UTC' AS date) AS text)
        WHEN type LIKE 'TIMESTAMP%'
            THEN CAST(to_timestamp(round(x * 1000) / 1000) AT TIME ZONE 'UTC' AS text) || CASE WHEN type LIKE '%WITH TIME ZONE' THEN ' UTC' ELSE '' END
        ELSE CAST(make_interval(secs => round(x * 1000) / 1000) AS text)
    END END AS value_text,
        CASE WHEN is_outlier THEN CASE
        WHEN (abs(low) = 'Infinity'::float8) THEN CASE WHEN low > 0 THEN 'Infinity' ELSE '-Infinity' END
        WHEN abs(low) > 9e12 OR substr(type, 1, 5) NOT IN ('DATE', 'TIME', 'TIME ', 'TIME_', 'TIMES', 'INTER')
            THEN round(low::numeric, CAST(least(greatest(3 - floor(log10(least(abs(low), abs(scale), 1e9) + 1e-300)), 0), 300) AS INTEGER))::float8::text
        WHEN type = 'DATE' THEN CAST(CAST(to_timestamp(round(low * 1000) / 1000) AT TIME ZONE 'UTC' AS date) AS text)
        WHEN type LIKE 'TIMESTAMP%'
            THEN CAST(to_timestamp(round(low * 1000) / 1000) AT TIME ZONE 'UTC' AS text) || CASE WHEN type LIKE '%WITH TIME ZONE' THEN ' UTC' ELSE '' END
        ELSE CAST(make_interval(secs => round(low * 1000) / 1000) AS text)
    END END AS low_text,
        CASE WHEN is_outlier THEN CASE
        WHEN (abs(high) = 'Infinity'::float8) THEN CASE WHEN high > 0 THEN 'Infinity' ELSE '-Infinity' END
        WHEN abs(high) > 9e12 OR substr(type, 1, 5) NOT IN ('DATE', 'TIME', 'TIME ', 'TIME_', 'TIMES', 'INTER')
            THEN round(high::numeric, CAST(least(greatest(3 - floor(log10(least(abs(high), abs(scale), 1e9) + 1e-300)), 0), 300) AS INTEGER))::float8::text
        WHEN type = 'DATE' THEN CAST(CAST(to_timestamp(round(high * 1000) / 1000) AT TIME ZONE 'UTC' AS date) AS text)
        WHEN type LIKE 'TIMESTAMP%'
            THEN CAST(to_timestamp(round(high * 1000) / 1000) AT TIME ZONE 'UTC' AS text) || CASE WHEN type LIKE '%WITH TIME ZONE' THEN ' UTC' ELSE '' END
        ELSE CAST(make_interval(secs => round(high * 1000) / 1000) AS text)
    END END AS high_text
    FROM scaled
),
explained AS (
    SELECT *, CASE
        WHEN is_outlier IS NOT TRUE THEN obstacle
        WHEN (abs(x) = 'Infinity'::float8) THEN 'x' || ' is ' || value_text
        WHEN (abs(high) = 'Infinity'::float8) THEN 'x' || ' ' || value_text || ' is below the normal range, which starts at ' || low_text
        WHEN (abs(low) = 'Infinity'::float8) THEN 'x' || ' ' || value_text || ' is above the normal range, which ends at ' || high_text
        ELSE 'x' || ' ' || value_text || ' is ' || CASE WHEN x > high THEN 'above' ELSE 'below' END || ' the normal range ' || low_text || ' to ' || high_text
    END || CASE WHEN is_outlier AND noted AND abs(x) < 'Infinity'::float8 THEN '; the IQR is 0, so the range comes from the mean absolute deviation' ELSE '' END AS reason
    FROM worded
),
tally AS MATERIALIZED (SELECT * FROM (
    SELECT
        nullif((SELECT count(*) FROM points) - count(*) + count(score), 0) AS judged,
        (SELECT CASE WHEN score IS NULL THEN CASE
            WHEN (x = 'NaN') THEN 'its value is missing'
            ELSE rows || CASE rows WHEN 1 THEN ' row' ELSE ' rows' END || ' cannot pass score = ' || round(CAST(highest AS numeric), 2) || ', but threshold is 1.5. Use larger groups or a lower threshold'
        END END FROM measured WHERE score IS NULL ORDER BY CASE WHEN (x = 'NaN') THEN -1 ELSE coalesce(rows, 0) END DESC LIMIT 1) AS obstacle,
        count(*) - count(score) AS unjudged
    FROM measured
) AS step FULL JOIN no_rows ON false),
findings AS MATERIALIZED (SELECT * FROM (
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
) AS step FULL JOIN no_rows ON false),
found_points AS MATERIALIZED (SELECT * FROM (
    SELECT *
    FROM (
        SELECT findings.*, g1, x1, row_number() OVER (PARTITION BY g1, x1) AS copy
        FROM findings JOIN points ON row_id = _outlier_key
    ) AS copies
    WHERE copy = 1
) AS step FULL JOIN no_rows ON false)
SELECT source.*, found.is_outlier, found.outlier_score, found.outlier_rank, found.outlier_column, found.outlier_expected, found.outlier_low, found.outlier_high, found.outlier_reason
FROM source CROSS JOIN found_points AS found
WHERE ARRAY[source."shop"] = ARRAY[found.g1]
    AND found.x1 = coalesce(CASE
            WHEN pg_typeof(source."x") IN (regtype 'date', regtype 'timestamp') THEN extract(epoch FROM source."x"::text::timestamp)
            WHEN pg_typeof(source."x") IN (regtype 'time', regtype 'interval') THEN extract(epoch FROM source."x"::text::interval)
            WHEN pg_typeof(source."x") = regtype 'timestamptz' THEN extract(epoch FROM source."x"::text::timestamptz)
            WHEN pg_typeof(source."x") = regtype 'boolean' THEN (source."x"::text = 'true')::integer
            WHEN pg_typeof(source."x") = regtype 'real' THEN source."x"::text::real
            ELSE nullif(source."x"::text, '')::float8
        END, 'NaN')
ORDER BY found.outlier_score DESC NULLS LAST
LIMIT (
    SELECT CASE WHEN judged IS NULL AND obstacle IS NOT NULL
        THEN concat('No row could be judged: ' || obstacle || '.')::boolean::integer::BIGINT
        ELSE NULL
    END
    FROM tally
)
