-- "UNION ALL ... WHERE 0" adds no row to a step. It only has SQLite index the step for joins.
WITH source AS MATERIALIZED (  -- The table, read once.
    SELECT * FROM "t"
), points AS MATERIALIZED (  -- The chosen columns, as numbers.
    SELECT +row_number() OVER () AS row_id, +source."shop" AS g1,
        CASE WHEN +source."x" <= 9e999 OR CAST(source."x" AS REAL) = source."x" THEN CAST(source."x" AS REAL) WHEN trim(source."x") <> ''
            THEN json_extract('{}', 'sql_outliers: ' || 'Column "x" holds ' || quote(source."x") || ', which is not a number.') END AS x1 FROM source UNION ALL SELECT * FROM points WHERE 0
), baseline_values AS NOT MATERIALIZED (  -- The values to judge by.
    SELECT row_id, g1, x1 AS x FROM points WHERE abs(x1) < 9e999
), quartiles AS MATERIALIZED (  -- The quartiles, interpolated.
    SELECT g1, count(*) AS rows, sum(x * (1 - abs(place - 1 - (size - 1) * 0.25e0))) FILTER (WHERE 1 - abs(place - 1 - (size - 1) * 0.25e0) > 0) AS lower,
        sum(x * (1 - abs(place - 1 - (size - 1) * 0.5e0))) FILTER (WHERE 1 - abs(place - 1 - (size - 1) * 0.5e0) > 0) AS centre,
        sum(x * (1 - abs(place - 1 - (size - 1) * 0.75e0))) FILTER (WHERE 1 - abs(place - 1 - (size - 1) * 0.75e0) > 0) AS upper
    FROM (SELECT *, count(*) OVER (PARTITION BY g1) AS size, row_number() OVER (PARTITION BY g1 ORDER BY x ASC) AS place FROM baseline_values) GROUP BY g1 UNION ALL SELECT * FROM quartiles WHERE 0
), quantiles AS (  -- The interquartile range.
    SELECT *, upper - lower AS spread FROM quartiles
), stand_ins AS MATERIALIZED (  -- Where over half the values are equal, the mean absolute deviation stands in.
    SELECT quantiles.g1, 1.6907017e0 * avg(abs(x - centre)) AS stand_in FROM baseline_values JOIN quantiles ON baseline_values.g1 IS quantiles.g1 WHERE spread <= 8.881784197001252e-16 * abs(centre)
    GROUP BY quantiles.g1 UNION ALL SELECT * FROM stand_ins WHERE 0
), fits AS MATERIALIZED (  -- Among so many rows, no score can pass `highest`.
    SELECT quantiles.g1, rows, 0 AS origin, centre, lower, upper, CASE WHEN stand_in IS NULL THEN spread WHEN stand_in > 8.881784197001252e-16 * abs(centre) THEN stand_in ELSE 0 END AS spread,
        CASE WHEN stand_in > 8.881784197001252e-16 * abs(centre) THEN rows / 1.6907017e0 WHEN rows = 1 THEN 0 WHEN rows = 2 THEN 0.5e0 WHEN rows = 3 THEN 1 WHEN rows = 4 THEN 3 ELSE 9e999 END AS highest,
        1.5e0 AS cut, stand_in > 8.881784197001252e-16 * abs(centre) AS noted FROM quantiles LEFT JOIN stand_ins ON quantiles.g1 IS stand_ins.g1 UNION ALL SELECT * FROM fits WHERE 0
), cells AS (  -- A row for each value, with the number of its column.
    SELECT *, x1 AS x, 1 AS blame FROM points
), scores AS MATERIALIZED (  -- How many spreads each value lies out. NULL if it cannot be judged.
    SELECT row_id, x, cells.blame, rows, origin, centre, lower, upper, spread, cut, highest, noted, rows > 1 AND highest > cut AS can_judge,
        CASE WHEN (x IS NULL) THEN NULL WHEN (abs(x) IS 9e999) THEN 9e999
            WHEN (rows > 1 AND highest > cut) IS NOT TRUE THEN NULL
            WHEN spread > 0 THEN max(x - origin - upper, lower - (x - origin), 0) / spread ELSE 0 END AS score
    FROM cells LEFT JOIN fits ON cells.g1 IS fits.g1 UNION ALL SELECT * FROM scores WHERE 0
), tally AS MATERIALIZED (  -- It is an error if no row could be judged.
    SELECT count(score) AS judged, count(*) - count(score) AS unjudged, CASE WHEN count(score) = 0 THEN
        (SELECT 'No row could be judged: ' || CASE WHEN (x IS NULL) THEN 'its value is missing' ELSE
            rows || CASE rows WHEN 1 THEN ' row' ELSE ' rows' END || ' cannot pass score = ' || printf('%.2f', CAST(highest AS REAL)) || ', but threshold is 1.5. Use larger groups or a lower threshold' END || '.'
        FROM scores WHERE score IS NULL ORDER BY CASE WHEN (x IS NULL) THEN -1 ELSE coalesce(rows, 0) END DESC LIMIT 1)
    END AS problem FROM scores UNION ALL SELECT * FROM tally WHERE 0
), verdicts AS (  -- The outliers, with their normal ranges.
    SELECT *, score > cut OR (abs(score) IS 9e999) AS is_outlier,
        CASE WHEN can_judge THEN origin + (lower - cut * spread) ELSE -9e999 END AS low,
        CASE WHEN can_judge THEN origin + (upper + cut * spread) ELSE 9e999 END AS high
    FROM scores WHERE score > cut OR (abs(score) IS 9e999)
), findings AS MATERIALIZED (  -- What the result says of each row.
    SELECT row_id AS _outlier_key, is_outlier, score AS outlier_score, rank() OVER (ORDER BY score DESC NULLS LAST) AS outlier_rank,
        'x' AS outlier_column, origin + centre AS outlier_expected, low AS outlier_low, high AS outlier_high,
        CASE WHEN (abs(x) IS 9e999) THEN 'x' || ' is ' || CASE WHEN x > 0 THEN 'Infinity' ELSE '-Infinity' END
            WHEN x >= high THEN 'x' || ' ' || replace(printf('%.10g', x), '.0e', 'e') || ' is above the normal range, which ends at ' || replace(printf('%.6g', high), '.0e', 'e')
            ELSE 'x' || ' ' || replace(printf('%.10g', x), '.0e', 'e') || ' is below the normal range, which starts at ' || replace(printf('%.6g', low), '.0e', 'e') END || CASE WHEN noted AND abs(x) < 9e999 THEN '; the IQR is 0, so the range comes from the mean absolute deviation' ELSE '' END AS outlier_reason
    FROM verdicts UNION ALL SELECT * FROM findings WHERE 0
), found AS MATERIALIZED (  -- A key could not be dropped again, so the stored rows are found by their values.
    SELECT * FROM findings CROSS JOIN points ON row_id = _outlier_key GROUP BY g1, x1 UNION ALL SELECT * FROM found WHERE 0
)
SELECT source.*, found.is_outlier, found.outlier_score, found.outlier_rank, found.outlier_column,
    found.outlier_expected, found.outlier_low, found.outlier_high, found.outlier_reason
FROM source CROSS JOIN found ON +source."shop" IS found.g1 AND found.x1 IS CAST(nullif(trim(source."x") <> '', 0) * source."x" AS REAL)
ORDER BY found.outlier_score DESC LIMIT (SELECT CASE WHEN problem IS NULL THEN -1 ELSE json_extract('{}', 'sql_outliers: ' || problem) END FROM tally)
