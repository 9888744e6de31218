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
gridded_points AS MATERIALIZED (SELECT * FROM (
    SELECT *, CAST(floor(least(greatest(c1 / 0.7071067811865475e0, -1e12), 1e12)) AS BIGINT) AS i1, CAST(floor(least(greatest(c2 / 0.7071067811865475e0, -1e12), 1e12)) AS BIGINT) AS i2
    FROM located_points
) AS step FULL JOIN no_rows ON false),
cell_counts AS MATERIALIZED (SELECT * FROM (
    SELECT row_number() OVER () AS cell_id, layer, i1, i2,
        CAST(floor(CAST(i1 AS float8) / 3) AS BIGINT) AS block1, CAST(floor(CAST(i2 AS float8) / 3) AS BIGINT) AS block2,
        min(c1) AS low1, max(c1) AS high1, min(c2) AS low2, max(c2) AS high2,
        count(*) FILTER (WHERE is_query) AS judged_rows,
        count(*) FILTER (WHERE in_baseline) AS members,
        CAST(sum(count(*) FILTER (WHERE in_baseline)) OVER (PARTITION BY layer) AS BIGINT) AS baseline_rows,
        CAST(sum(count(*) FILTER (WHERE in_baseline)) OVER (PARTITION BY layer) AS BIGINT) - 1 AS others
    FROM gridded_points
    GROUP BY layer, i1, i2
) AS step FULL JOIN no_rows ON false),
sparse_cells AS MATERIALIZED (SELECT * FROM (
    SELECT own.*
    FROM cell_counts AS own
    WHERE judged_rows > 0
        AND (members - baseline_rows + others <= 3
            OR NOT sqrt((greatest(own.high1 - own.low1, own.high1 - own.low1)) * (greatest(own.high1 - own.low1, own.high1 - own.low1)) + (greatest(own.high2 - own.low2, own.high2 - own.low2)) * (greatest(own.high2 - own.low2, own.high2 - own.low2))) <= 2.0e0)
) AS step FULL JOIN no_rows ON false),
steps(step) AS (VALUES (-1), (0), (1)),
adjacent_blocks AS MATERIALIZED (SELECT * FROM (
    SELECT sparse_cells.*, block1 + steps1.step AS next1, block2 + steps2.step AS next2
    FROM sparse_cells CROSS JOIN steps AS steps1 CROSS JOIN steps AS steps2
) AS step FULL JOIN no_rows ON false),
cell_neighbours AS MATERIALIZED (SELECT * FROM (
    SELECT own.cell_id, other.cell_id AS other_id, other.members, sqrt((greatest(other.high1 - own.low1, own.high1 - other.low1)) * (greatest(other.high1 - own.low1, own.high1 - other.low1)) + (greatest(other.high2 - own.low2, own.high2 - other.low2)) * (greatest(other.high2 - own.low2, own.high2 - other.low2))) <= 2.0e0 AS surely_near
    FROM adjacent_blocks AS own
    JOIN cell_counts AS other ON other.layer = own.layer AND other.block1 = own.next1 AND other.block2 = own.next2
    WHERE sqrt((greatest(other.low1 - own.high1, own.low1 - other.high1, 0)) * (greatest(other.low1 - own.high1, own.low1 - other.high1, 0)) + (greatest(other.low2 - own.high2, own.low2 - other.high2, 0)) * (greatest(other.low2 - own.high2, own.low2 - other.high2, 0))) <= 2.0e0
) AS step FULL JOIN no_rows ON false),
cell_bounds AS (
    SELECT sparse_cells.*, surely,
        greatest(surely - baseline_rows + others, 0) AS near_at_least,
        possibly - baseline_rows + others AS near_at_most
    FROM sparse_cells
    JOIN (
        SELECT cell_id, CAST(sum(CASE WHEN surely_near THEN members ELSE 0 END) AS BIGINT) AS surely, CAST(sum(members) AS BIGINT) AS possibly
        FROM cell_neighbours
        GROUP BY cell_id
    ) AS reachable USING (cell_id)
),
cell_verdicts AS MATERIALIZED (SELECT * FROM (
    SELECT *, CASE
        WHEN baseline_rows = 0 OR NOT 0 <= 3 THEN 'not judged'
        WHEN NOT near_at_least <= 3 THEN 'normal'
        WHEN near_at_most <= 3 THEN 'outliers'
        ELSE 'compare'
    END AS verdict
    FROM cell_bounds
) AS step FULL JOIN no_rows ON false),
cell_points AS MATERIALIZED (SELECT * FROM (
    SELECT gridded_points.*, cell_id FROM gridded_points JOIN cell_counts USING (layer, i1, i2)
) AS step FULL JOIN no_rows ON false),
open_points AS MATERIALIZED (SELECT * FROM (
    SELECT cell_points.*, surely
    FROM cell_points JOIN cell_verdicts USING (cell_id)
    WHERE is_query AND verdict <> 'normal'
) AS step FULL JOIN no_rows ON false),
comparisons AS MATERIALIZED (SELECT * FROM (
    SELECT queries.row_id, count(*) AS compared
    FROM open_points AS queries
    JOIN cell_neighbours ON cell_neighbours.cell_id = queries.cell_id AND NOT surely_near
    JOIN cell_points AS baseline ON baseline.cell_id = other_id AND baseline.in_baseline
    WHERE sqrt((baseline.c1 - queries.c1) * (baseline.c1 - queries.c1) + (baseline.c2 - queries.c2) * (baseline.c2 - queries.c2)) <= 2.0e0
    GROUP BY queries.row_id
) AS step FULL JOIN no_rows ON false),
near_counts AS MATERIALIZED (SELECT * FROM (
    SELECT row_id, surely + coalesce(compared, 0) - CAST(in_baseline AS INTEGER) AS near
    FROM open_points LEFT JOIN comparisons USING (row_id)
) AS step FULL JOIN no_rows ON false),
measures AS MATERIALIZED (SELECT * FROM (
    SELECT row_id, near AS detail, coalesce(CAST(others - near AS float8) / baseline_rows, 0e0) AS score
    FROM queries LEFT JOIN near_counts USING (row_id)
    WHERE baseline_rows > 0 AND 0 <= 3
) AS step FULL JOIN no_rows ON false),
scores AS MATERIALIZED (SELECT * FROM (
    SELECT row_id, 1 AS tally, baseline_rows, detail,
        CASE WHEN (abs(x1) = 'Infinity'::float8) OR (abs(x2) = 'Infinity'::float8) THEN 'Infinity'::float8 ELSE score END AS score,
        CAST(NULL AS INTEGER) AS blame, CAST(NULL AS float8) AS expected, CAST(NULL AS float8) AS low, CAST(NULL AS float8) AS high, 
        CASE
            WHEN score IS NOT NULL OR (abs(x1) = 'Infinity'::float8) OR (abs(x2) = 'Infinity'::float8) THEN NULL
            WHEN (x1 = 'NaN') AND (x2 = 'NaN') THEN 'every chosen column is missing'
            WHEN baseline_rows IS NULL THEN NULL
            WHEN baseline_rows = 0 THEN 'the reference has no rows to compare it with'
            ELSE 'k = 3 needs more rows, but the source has only ' || baseline_rows || CASE baseline_rows WHEN 1 THEN ' row' ELSE ' rows' END || ' to judge by. Lower k'
        END AS reason
    FROM points LEFT JOIN queries USING (row_id) LEFT JOIN measures USING (row_id)
) AS step FULL JOIN no_rows ON false),
verdicts AS MATERIALIZED (SELECT * FROM (
    SELECT ranked.*, rank() OVER (ORDER BY score DESC NULLS LAST) AS rank,
        CASE WHEN score IS NOT NULL THEN (abs(score) = 'Infinity'::float8) OR coalesce(
        detail <= 3
        , false) END AS is_outlier
    FROM scores AS ranked
) AS step FULL JOIN no_rows ON false),
flagged_queries AS MATERIALIZED (SELECT * FROM (
    SELECT * FROM queries WHERE row_id IN (SELECT row_id FROM verdicts WHERE is_outlier)
) AS step FULL JOIN no_rows ON false),
slab_points AS (
    SELECT *, (place) / (CAST(2 * size * sqrt(size) AS BIGINT)) AS slab
    FROM (
        SELECT layer, row_id, c1, c2, row_number() OVER (PARTITION BY layer ORDER BY c1 ASC) AS place,
            CAST(sqrt(count(*) OVER (PARTITION BY layer)) / 2 + 16 AS BIGINT) AS size
        FROM baseline
    ) AS sorted_points
),
region_points AS MATERIALIZED (SELECT * FROM (
    SELECT layer, row_id, c1, c2,
        slab * 1000000 + (row_number() OVER (PARTITION BY layer, slab ORDER BY c2 ASC)) / (size) AS region
    FROM slab_points
) AS step FULL JOIN no_rows ON false),
regions AS MATERIALIZED (SELECT * FROM (
    SELECT layer, region, count(*) AS members, min(c1) AS low1, max(c1) AS high1, min(c2) AS low2, max(c2) AS high2
    FROM region_points
    GROUP BY layer, region
) AS step FULL JOIN no_rows ON false),
reaches AS MATERIALIZED (SELECT * FROM (
    SELECT queries.row_id, min(sqrt((greatest(high1 - queries.c1, queries.c1 - low1)) * (greatest(high1 - queries.c1, queries.c1 - low1)) + (greatest(high2 - queries.c2, queries.c2 - low2)) * (greatest(high2 - queries.c2, queries.c2 - low2)))) FILTER (WHERE members > 5) AS reach
    FROM flagged_queries AS queries JOIN regions USING (layer)
    GROUP BY queries.row_id
) AS step FULL JOIN no_rows ON false),
seekers AS MATERIALIZED (SELECT * FROM (
    SELECT queries.*, region
    FROM flagged_queries AS queries JOIN reaches USING (row_id) JOIN regions USING (layer)
    WHERE sqrt((greatest(low1 - queries.c1, queries.c1 - high1, 0)) * (greatest(low1 - queries.c1, queries.c1 - high1, 0)) + (greatest(low2 - queries.c2, queries.c2 - high2, 0)) * (greatest(low2 - queries.c2, queries.c2 - high2, 0))) <= coalesce(reach, 'Infinity'::float8)
) AS step FULL JOIN no_rows ON false),
radii AS MATERIALIZED (SELECT * FROM (
    SELECT row_id, max(distance) AS distance
    FROM (
        SELECT queries.row_id, sqrt((baseline.c1 - queries.c1) * (baseline.c1 - queries.c1) + (baseline.c2 - queries.c2) * (baseline.c2 - queries.c2)) AS distance,
            row_number() OVER (PARTITION BY queries.row_id ORDER BY sqrt((baseline.c1 - queries.c1) * (baseline.c1 - queries.c1) + (baseline.c2 - queries.c2) * (baseline.c2 - queries.c2)) ASC) AS place
        FROM seekers AS queries JOIN region_points AS baseline ON baseline.layer = queries.layer AND baseline.row_id <> queries.row_id AND baseline.region = queries.region
    ) AS ranked_pairs
    WHERE place <= 5
    GROUP BY row_id
) AS step FULL JOIN no_rows ON false),
bounded_seekers AS MATERIALIZED (SELECT * FROM (
    SELECT * FROM seekers JOIN radii USING (row_id)
) AS step FULL JOIN no_rows ON false),
explaining_rows AS (
    SELECT queries.row_id, baseline.c1, baseline.c2
    FROM bounded_seekers AS queries JOIN region_points AS baseline ON baseline.layer = queries.layer AND baseline.row_id <> queries.row_id AND baseline.region = queries.region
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
            || detail || ' of ' || (baseline_rows - 1) || ' other rows within 2'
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
        reason AS outlier_reason,
        CAST(detail AS BIGINT) AS outlier_near,
        CAST(baseline_rows - 1 - detail AS BIGINT) AS outlier_far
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
SELECT source.*, found.is_outlier, found.outlier_score, found.outlier_rank, found.outlier_column, found.outlier_expected, found.outlier_low, found.outlier_high, found.outlier_reason, found.outlier_near, found.outlier_far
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
