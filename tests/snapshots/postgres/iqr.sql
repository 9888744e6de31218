-- Run SET jit = off first, to save seconds.
WITH no_rows AS NOT MATERIALIZED (  -- Adding these to a step changes only the planner's guess at its size.
    SELECT FROM generate_series(1, (SELECT 0))
), source AS MATERIALIZED (SELECT * FROM (  -- The table, read once, with a number for each row.
    SELECT row_number() OVER () AS _outlier_key, _outlier_row FROM "t" AS _outlier_row) AS step FULL JOIN no_rows ON false
), points AS NOT MATERIALIZED (  -- The chosen columns, as numbers.
    SELECT _outlier_key AS row_id, (source._outlier_row)."shop" AS g1, coalesce((source._outlier_row)."x"::float8, 'NaN') AS x1 FROM source
), baseline_values AS NOT MATERIALIZED (  -- The values to judge by.
    SELECT row_id, g1, x1 AS x FROM points WHERE abs(x1) < 'Infinity'::float8
), quartiles AS MATERIALIZED (SELECT * FROM (  -- The quartiles, interpolated.
    SELECT g1, count(*) AS rows, percentile_cont(0.25) WITHIN GROUP (ORDER BY x) AS lower, percentile_cont(0.5) WITHIN GROUP (ORDER BY x) AS centre, percentile_cont(0.75) WITHIN GROUP (ORDER BY x) AS upper
    FROM baseline_values AS known GROUP BY g1) AS step FULL JOIN no_rows ON false
), quantiles AS (  -- The interquartile range.
    SELECT *, upper - lower AS spread FROM quartiles
), stand_ins AS MATERIALIZED (SELECT * FROM (  -- Where over half the values are equal, the mean absolute deviation stands in.
    SELECT quantiles.g1, 1.6907017e0 * sum(abs(x - centre)) / count(*) AS stand_in FROM baseline_values JOIN quantiles ON ARRAY[baseline_values.g1] = ARRAY[quantiles.g1] WHERE spread <= 8.881784197001252e-16 * abs(centre)
    GROUP BY quantiles.g1) AS step FULL JOIN no_rows ON false
), fits AS MATERIALIZED (SELECT * FROM (  -- Among so many rows, no score can pass `highest`.
    SELECT quantiles.g1, rows, 0 AS origin, centre, lower, upper, CASE WHEN stand_in IS NULL THEN spread WHEN stand_in > 8.881784197001252e-16 * abs(centre) THEN stand_in ELSE 0 END AS spread,
        CASE WHEN stand_in > 8.881784197001252e-16 * abs(centre) THEN rows / 1.6907017e0 WHEN rows = 1 THEN 0 WHEN rows = 2 THEN 0.5e0 WHEN rows = 3 THEN 1 WHEN rows = 4 THEN 3 ELSE 'Infinity'::float8 END AS highest,
        1.5e0 AS cut, stand_in > 8.881784197001252e-16 * abs(centre) AS noted FROM quantiles LEFT JOIN stand_ins ON ARRAY[quantiles.g1] = ARRAY[stand_ins.g1]) AS step FULL JOIN no_rows ON false
), cells AS (  -- A row for each value, with the number of its column.
    SELECT *, x1 AS x, 1 AS blame FROM points
), scores AS MATERIALIZED (SELECT * FROM (  -- How many spreads each value lies out. NULL if it cannot be judged.
    SELECT row_id, x, cells.blame, rows, origin, centre, lower, upper, spread, cut, highest, noted, rows > 1 AND highest > cut AS can_judge,
        CASE WHEN (x = 'NaN') THEN NULL WHEN (abs(x) = 'Infinity'::float8) THEN 'Infinity'::float8
            WHEN (rows > 1 AND highest > cut) IS NOT TRUE THEN NULL
            WHEN spread > 0 THEN greatest(x - origin - upper, lower - (x - origin), 0) / spread ELSE 0 END AS score
    FROM cells LEFT JOIN fits ON ARRAY[cells.g1] = ARRAY[fits.g1]) AS step FULL JOIN no_rows ON false
), tally AS MATERIALIZED (SELECT * FROM (  -- It is an error if no row could be judged.
    SELECT count(score) AS judged, count(*) - count(score) AS unjudged, CASE WHEN count(score) = 0 THEN
        (SELECT 'No row could be judged: ' || CASE WHEN (x = 'NaN') THEN 'its value is missing' ELSE
            rows || CASE rows WHEN 1 THEN ' row' ELSE ' rows' END || ' cannot pass score = ' || round(CAST(highest AS numeric), 2) || ', but threshold is 1.5. Use larger groups or a lower threshold' END || '.'
        FROM scores WHERE score IS NULL ORDER BY CASE WHEN (x = 'NaN') THEN -1 ELSE coalesce(rows, 0) END DESC LIMIT 1)
    END AS problem FROM scores) AS step FULL JOIN no_rows ON false
), verdicts AS (  -- The outliers, with their normal ranges.
    SELECT *, score > cut OR (abs(score) = 'Infinity'::float8) AS is_outlier,
        CASE WHEN can_judge THEN origin + (lower - cut * spread) ELSE -'Infinity'::float8 END AS low,
        CASE WHEN can_judge THEN origin + (upper + cut * spread) ELSE 'Infinity'::float8 END AS high
    FROM scores WHERE score > cut OR (abs(score) = 'Infinity'::float8)
), findings AS MATERIALIZED (SELECT * FROM (  -- What the result says of each row.
    SELECT row_id AS _outlier_key, is_outlier, score AS outlier_score, rank() OVER (ORDER BY score DESC NULLS LAST) AS outlier_rank,
        'x' AS outlier_column, origin + centre AS outlier_expected, low AS outlier_low, high AS outlier_high,
        CASE WHEN (abs(x) = 'Infinity'::float8) THEN 'x' || ' is ' || CASE WHEN x > 0 THEN 'Infinity' ELSE '-Infinity' END
            WHEN x >= high THEN 'x' || ' ' || round(x::numeric, 9 - floor(log10(least(abs(x), 1e300) + 1e-300))::integer)::float8 || ' is above the normal range, which ends at ' || round(high::numeric, 5 - floor(log10(least(abs(high), 1e300) + 1e-300))::integer)::float8
            ELSE 'x' || ' ' || round(x::numeric, 9 - floor(log10(least(abs(x), 1e300) + 1e-300))::integer)::float8 || ' is below the normal range, which starts at ' || round(low::numeric, 5 - floor(log10(least(abs(low), 1e300) + 1e-300))::integer)::float8 END || CASE WHEN noted AND abs(x) < 'Infinity'::float8 THEN '; the IQR is 0, so the range comes from the mean absolute deviation' ELSE '' END AS outlier_reason
    FROM verdicts) AS step FULL JOIN no_rows ON false
)
SELECT (source._outlier_row).*, found.is_outlier, found.outlier_score, found.outlier_rank, found.outlier_column,
    found.outlier_expected, found.outlier_low, found.outlier_high, found.outlier_reason
FROM source JOIN findings AS found USING (_outlier_key)
ORDER BY found.outlier_score DESC, source._outlier_key ASC
LIMIT (SELECT CASE WHEN problem IS NULL THEN NULL ELSE concat(problem)::boolean::integer::BIGINT END FROM tally)
