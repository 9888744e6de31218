-- "UNION ALL ... WHERE 0" adds no row to a step. It only has SQLite index the step for joins.
WITH source AS MATERIALIZED (  -- The table, read once.
    SELECT * FROM "t"
), points AS MATERIALIZED (  -- The chosen columns, as numbers.
    SELECT +row_number() OVER () AS row_id,
        CASE WHEN +source."x" <= 9e999 OR CAST(source."x" AS REAL) = source."x" THEN CAST(source."x" AS REAL) WHEN trim(source."x") <> ''
            THEN json_extract('{}', 'sql_outliers: ' || 'Column "x" holds ' || quote(source."x") || ', which is not a number.') END AS x1 FROM source UNION ALL SELECT * FROM points WHERE 0
), cells AS (  -- A row for each value, with the number of its column.
    SELECT *, x1 AS x, 1 AS blame FROM points
), known_cells AS (  -- Only finite values are in the baseline.
    SELECT *, CASE WHEN abs(x) < 9e999 THEN x END AS known FROM cells
), origins AS (  -- A rough mean to measure from, and a unit in which no square overflows.
    SELECT *, count(known) OVER baseline AS rows,
        sum(known / 1024) OVER baseline / count(known) OVER baseline * 1024 AS origin,
        CASE WHEN max(abs(known)) OVER baseline > 1e+100 THEN 3.599131035634557e+162
            WHEN max(abs(known)) OVER baseline < 1e-100 THEN 2.778448436856347e-163 ELSE 1 END AS unit
    FROM known_cells WINDOW baseline AS ()
), moments AS (  -- The mean, as origin + centre, and the sample standard deviation.
    SELECT *, avg(gap) OVER baseline * unit AS centre,
        sqrt(max(0, avg((gap) * (gap)) OVER baseline - power(avg(gap) OVER baseline, 2)) * count(gap) OVER baseline / (count(gap) OVER baseline - 1)) * unit AS deviation
    FROM (SELECT *, known / unit - origin / unit AS gap FROM origins) AS gaps WINDOW baseline AS ()
), fits AS (  -- A spread that is only rounding counts as 0. No z-score can pass `highest`.
    SELECT *, centre AS lower, centre AS upper, 3.0e0 AS cut, false AS noted,
        CASE WHEN deviation <= 8.881784197001252e-16 * abs(origin + centre) THEN 0 ELSE deviation END AS spread,
        (rows - 1) / sqrt(nullif(rows, 0)) AS highest
    FROM moments
), scores AS MATERIALIZED (  -- How many spreads each value lies out. NULL if it cannot be judged.
    SELECT row_id, x, blame, rows, origin, centre, lower, upper, spread, cut, highest, noted, rows > 1 AND highest > cut AS can_judge,
        CASE WHEN (x IS NULL) THEN NULL WHEN (abs(x) IS 9e999) THEN 9e999
            WHEN (rows > 1 AND highest > cut) IS NOT TRUE THEN NULL
            WHEN spread > 0 THEN max(x - origin - upper, lower - (x - origin), 0) / spread ELSE 0 END AS score
    FROM fits UNION ALL SELECT * FROM scores WHERE 0
), tally AS MATERIALIZED (  -- It is an error if no row could be judged.
    SELECT count(score) AS judged, count(*) - count(score) AS unjudged, CASE WHEN count(score) = 0 THEN
        (SELECT 'No row could be judged: ' || CASE WHEN (x IS NULL) THEN 'its value is missing' ELSE
            rows || CASE rows WHEN 1 THEN ' row' ELSE ' rows' END || ' cannot pass z = ' || printf('%.2f', CAST(highest AS REAL)) || ', but threshold is 3. Use grubbs or mad, which suit small groups' END || '.'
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
            ELSE 'x' || ' ' || replace(printf('%.10g', x), '.0e', 'e') || ' is below the normal range, which starts at ' || replace(printf('%.6g', low), '.0e', 'e') END AS outlier_reason
    FROM verdicts UNION ALL SELECT * FROM findings WHERE 0
), found AS MATERIALIZED (  -- A key could not be dropped again, so the stored rows are found by their values.
    SELECT * FROM findings CROSS JOIN points ON row_id = _outlier_key GROUP BY x1 UNION ALL SELECT * FROM found WHERE 0
)
SELECT source.*, found.is_outlier, found.outlier_score, found.outlier_rank, found.outlier_column,
    found.outlier_expected, found.outlier_low, found.outlier_high, found.outlier_reason
FROM source CROSS JOIN found ON found.x1 IS CAST(nullif(trim(source."x") <> '', 0) * source."x" AS REAL)
ORDER BY found.outlier_score DESC LIMIT (SELECT CASE WHEN problem IS NULL THEN -1 ELSE json_extract('{}', 'sql_outliers: ' || problem) END FROM tally)
