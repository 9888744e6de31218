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
gridded_points AS MATERIALIZED (
    SELECT *, +CAST(floor(min(max(c1 / 0.7071067811865475e0, -1e12), 1e12)) AS BIGINT) AS i1, +CAST(floor(min(max(c2 / 0.7071067811865475e0, -1e12), 1e12)) AS BIGINT) AS i2
    FROM located_points
    UNION ALL SELECT * FROM gridded_points WHERE 0  -- so that joins index it
),
cell_counts AS MATERIALIZED (
    SELECT row_number() OVER () AS cell_id, layer, i1, i2,
        +CAST(floor(CAST(i1 AS REAL) / 3) AS BIGINT) AS block1, +CAST(floor(CAST(i2 AS REAL) / 3) AS BIGINT) AS block2,
        min(c1) AS low1, max(c1) AS high1, min(c2) AS low2, max(c2) AS high2,
        count(*) FILTER (WHERE is_query) AS judged_rows,
        count(*) FILTER (WHERE in_baseline) AS members,
        CAST(sum(count(*) FILTER (WHERE in_baseline)) OVER (PARTITION BY layer) AS BIGINT) AS baseline_rows,
        CAST(sum(count(*) FILTER (WHERE in_baseline)) OVER (PARTITION BY layer) AS BIGINT) - 1 AS others
    FROM gridded_points
    GROUP BY layer, i1, i2
    UNION ALL SELECT * FROM cell_counts WHERE 0  -- so that joins index it
),
sparse_cells AS MATERIALIZED (
    SELECT own.*
    FROM cell_counts AS own
    WHERE judged_rows > 0
        AND (members - baseline_rows + others <= 3
            OR NOT sqrt((max(own.high1 - own.low1, own.high1 - own.low1)) * (max(own.high1 - own.low1, own.high1 - own.low1)) + (max(own.high2 - own.low2, own.high2 - own.low2)) * (max(own.high2 - own.low2, own.high2 - own.low2))) <= 2.0e0)
    UNION ALL SELECT * FROM sparse_cells WHERE 0  -- so that joins index it
),
steps(step) AS (VALUES (-1), (0), (1)),
adjacent_blocks AS MATERIALIZED (
    SELECT sparse_cells.*, block1 + steps1.step AS next1, block2 + steps2.step AS next2
    FROM sparse_cells CROSS JOIN steps AS steps1 CROSS JOIN steps AS steps2
    UNION ALL SELECT * FROM adjacent_blocks WHERE 0  -- so that joins index it
),
cell_neighbours AS MATERIALIZED (
    SELECT own.cell_id, other.cell_id AS other_id, other.members, sqrt((max(other.high1 - own.low1, own.high1 - other.low1)) * (max(other.high1 - own.low1, own.high1 - other.low1)) + (max(other.high2 - own.low2, own.high2 - other.low2)) * (max(other.high2 - own.low2, own.high2 - other.low2))) <= 2.0e0 AS surely_near
    FROM adjacent_blocks AS own
    JOIN cell_counts AS other ON other.layer = own.layer AND other.block1 = own.next1 AND other.block2 = own.next2
    WHERE sqrt((max(other.low1 - own.high1, own.low1 - other.high1, 0)) * (max(other.low1 - own.high1, own.low1 - other.high1, 0)) + (max(other.low2 - own.high2, own.low2 - other.high2, 0)) * (max(other.low2 - own.high2, own.low2 - other.high2, 0))) <= 2.0e0
    UNION ALL SELECT * FROM cell_neighbours WHERE 0  -- so that joins index it
),
cell_bounds AS (
    SELECT sparse_cells.*, surely,
        max(surely - baseline_rows + others, 0) AS near_at_least,
        possibly - baseline_rows + others AS near_at_most
    FROM sparse_cells
    JOIN (
        SELECT cell_id, CAST(sum(CASE WHEN surely_near THEN members ELSE 0 END) AS BIGINT) AS surely, CAST(sum(members) AS BIGINT) AS possibly
        FROM cell_neighbours
        GROUP BY cell_id
    ) AS reachable USING (cell_id)
),
cell_verdicts AS MATERIALIZED (
    SELECT *, CASE
        WHEN baseline_rows = 0 OR NOT 0 <= 3 THEN 'not judged'
        WHEN NOT near_at_least <= 3 THEN 'normal'
        WHEN near_at_most <= 3 THEN 'outliers'
        ELSE 'compare'
    END AS verdict
    FROM cell_bounds
    UNION ALL SELECT * FROM cell_verdicts WHERE 0  -- so that joins index it
),
cell_points AS MATERIALIZED (
    SELECT gridded_points.*, cell_id FROM gridded_points JOIN cell_counts USING (layer, i1, i2)
    UNION ALL SELECT * FROM cell_points WHERE 0  -- so that joins index it
),
open_points AS MATERIALIZED (
    SELECT cell_points.*, surely
    FROM cell_points JOIN cell_verdicts USING (cell_id)
    WHERE is_query AND verdict <> 'normal'
    UNION ALL SELECT * FROM open_points WHERE 0  -- so that joins index it
),
comparisons AS MATERIALIZED (
    SELECT queries.row_id, count(*) AS compared
    FROM open_points AS queries
    JOIN cell_neighbours ON cell_neighbours.cell_id = queries.cell_id AND NOT surely_near
    JOIN cell_points AS baseline ON baseline.cell_id = other_id AND baseline.in_baseline
    WHERE sqrt((baseline.c1 - queries.c1) * (baseline.c1 - queries.c1) + (baseline.c2 - queries.c2) * (baseline.c2 - queries.c2)) <= 2.0e0
    GROUP BY queries.row_id
    UNION ALL SELECT * FROM comparisons WHERE 0  -- so that joins index it
),
near_counts AS MATERIALIZED (
    SELECT row_id, surely + coalesce(compared, 0) - CAST(in_baseline AS INTEGER) AS near
    FROM open_points LEFT JOIN comparisons USING (row_id)
    UNION ALL SELECT * FROM near_counts WHERE 0  -- so that joins index it
),
measures AS MATERIALIZED (
    SELECT row_id, near AS detail, coalesce(CAST(others - near AS REAL) / baseline_rows, 0e0) AS score
    FROM queries LEFT JOIN near_counts USING (row_id)
    WHERE baseline_rows > 0 AND 0 <= 3
    UNION ALL SELECT * FROM measures WHERE 0  -- so that joins index it
),
scores AS MATERIALIZED (
    SELECT row_id, 1 AS tally, baseline_rows, detail,
        CASE WHEN (abs(x1) IS 9e999) OR (abs(x2) IS 9e999) THEN 9e999 ELSE score END AS score,
        CAST(NULL AS INTEGER) AS blame, CAST(NULL AS REAL) AS expected, CAST(NULL AS REAL) AS low, CAST(NULL AS REAL) AS high, 
        CASE
            WHEN score IS NOT NULL OR (abs(x1) IS 9e999) OR (abs(x2) IS 9e999) THEN NULL
            WHEN (x1 IS NULL) AND (x2 IS NULL) THEN 'every chosen column is missing'
            WHEN baseline_rows IS NULL THEN NULL
            WHEN baseline_rows = 0 THEN 'the reference has no rows to compare it with'
            ELSE 'k = 3 needs more rows, but the source has only ' || baseline_rows || CASE baseline_rows WHEN 1 THEN ' row' ELSE ' rows' END || ' to judge by. Lower k'
        END AS reason
    FROM points LEFT JOIN queries USING (row_id) LEFT JOIN measures USING (row_id)
    UNION ALL SELECT * FROM scores WHERE 0  -- so that joins index it
),
verdicts AS MATERIALIZED (
    SELECT ranked.*, rank() OVER (ORDER BY score DESC NULLS LAST) AS rank,
        CASE WHEN score IS NOT NULL THEN (abs(score) IS 9e999) OR coalesce(
        detail <= 3
        , false) END AS is_outlier
    FROM scores AS ranked
    UNION ALL SELECT * FROM verdicts WHERE 0  -- so that joins index it
),
flagged_queries AS MATERIALIZED (
    SELECT * FROM queries WHERE row_id IN (SELECT row_id FROM verdicts WHERE is_outlier)
    UNION ALL SELECT * FROM flagged_queries WHERE 0  -- so that joins index it
),
slab_points AS (
    SELECT *, (place) / (CAST(2 * size * sqrt(size) AS BIGINT)) AS slab
    FROM (
        SELECT layer, row_id, c1, c2, row_number() OVER (PARTITION BY layer ORDER BY c1 ASC) AS place,
            CAST(sqrt(count(*) OVER (PARTITION BY layer)) / 2 + 16 AS BIGINT) AS size
        FROM baseline
    ) AS sorted_points
),
region_points AS MATERIALIZED (
    SELECT layer, row_id, c1, c2,
        slab * 1000000 + (row_number() OVER (PARTITION BY layer, slab ORDER BY c2 ASC)) / (size) AS region
    FROM slab_points
    UNION ALL SELECT * FROM region_points WHERE 0  -- so that joins index it
),
regions AS MATERIALIZED (
    SELECT layer, region, count(*) AS members, min(c1) AS low1, max(c1) AS high1, min(c2) AS low2, max(c2) AS high2
    FROM region_points
    GROUP BY layer, region
    UNION ALL SELECT * FROM regions WHERE 0  -- so that joins index it
),
reaches AS MATERIALIZED (
    SELECT queries.row_id, min(sqrt((max(high1 - queries.c1, queries.c1 - low1)) * (max(high1 - queries.c1, queries.c1 - low1)) + (max(high2 - queries.c2, queries.c2 - low2)) * (max(high2 - queries.c2, queries.c2 - low2)))) FILTER (WHERE members > 5) AS reach
    FROM flagged_queries AS queries JOIN regions USING (layer)
    GROUP BY queries.row_id
    UNION ALL SELECT * FROM reaches WHERE 0  -- so that joins index it
),
seekers AS MATERIALIZED (
    SELECT queries.*, region
    FROM flagged_queries AS queries JOIN reaches USING (row_id) JOIN regions USING (layer)
    WHERE sqrt((max(low1 - queries.c1, queries.c1 - high1, 0)) * (max(low1 - queries.c1, queries.c1 - high1, 0)) + (max(low2 - queries.c2, queries.c2 - high2, 0)) * (max(low2 - queries.c2, queries.c2 - high2, 0))) <= coalesce(reach, 9e999)
    UNION ALL SELECT * FROM seekers WHERE 0  -- so that joins index it
),
radii AS MATERIALIZED (
    SELECT row_id, max(distance) AS distance
    FROM (
        SELECT queries.row_id, sqrt((baseline.c1 - queries.c1) * (baseline.c1 - queries.c1) + (baseline.c2 - queries.c2) * (baseline.c2 - queries.c2)) AS distance,
            row_number() OVER (PARTITION BY queries.row_id ORDER BY sqrt((baseline.c1 - queries.c1) * (baseline.c1 - queries.c1) + (baseline.c2 - queries.c2) * (baseline.c2 - queries.c2)) ASC) AS place
        FROM seekers AS queries JOIN region_points AS baseline ON baseline.layer = queries.layer AND baseline.row_id <> queries.row_id AND baseline.region = queries.region
    ) AS ranked_pairs
    WHERE place <= 5
    GROUP BY row_id
    UNION ALL SELECT * FROM radii WHERE 0  -- so that joins index it
),
bounded_seekers AS MATERIALIZED (
    SELECT * FROM seekers JOIN radii USING (row_id)
    UNION ALL SELECT * FROM bounded_seekers WHERE 0  -- so that joins index it
),
explaining_rows AS (
    SELECT queries.row_id, baseline.c1, baseline.c2
    FROM bounded_seekers AS queries JOIN region_points AS baseline ON baseline.layer = queries.layer AND baseline.row_id <> queries.row_id AND baseline.region = queries.region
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
            || detail || ' of ' || (baseline_rows - 1) || ' other rows within 2'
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
        reason AS outlier_reason,
        CAST(detail AS BIGINT) AS outlier_near,
        CAST(baseline_rows - 1 - detail AS BIGINT) AS outlier_far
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
SELECT source.*, found.is_outlier, found.outlier_score, found.outlier_rank, found.outlier_column, found.outlier_expected, found.outlier_low, found.outlier_high, found.outlier_reason, found.outlier_near, found.outlier_far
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
