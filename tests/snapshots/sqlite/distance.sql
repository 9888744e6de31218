-- "UNION ALL ... WHERE 0" adds no row to a step. It only has SQLite index the step for joins.
WITH source AS MATERIALIZED (  -- The table, read once.
    SELECT * FROM "t"
), points AS MATERIALIZED (  -- The chosen columns, as numbers.
    SELECT +row_number() OVER () AS row_id,
        CASE WHEN +source."x" <= 9e999 OR CAST(source."x" AS REAL) = source."x" THEN CAST(source."x" AS REAL) WHEN trim(source."x") <> ''
            THEN json_extract('{}', 'sql_outliers: ' || 'Column "x" holds ' || quote(source."x") || ', which is not a number.') END AS x1,
        CASE WHEN +source."y" <= 9e999 OR CAST(source."y" AS REAL) = source."y" THEN CAST(source."y" AS REAL) WHEN trim(source."y") <> ''
            THEN json_extract('{}', 'sql_outliers: ' || 'Column "y" holds ' || quote(source."y") || ', which is not a number.') END AS x2 FROM source UNION ALL SELECT * FROM points WHERE 0
), finite_points AS (  -- A row that holds Infinity needs no search. The others say which columns they have.
    SELECT *, NOT (x1 IS NULL) AS has1, NOT (x2 IS NULL) AS has2 FROM points WHERE NOT ((abs(x1) IS 9e999) OR (abs(x2) IS 9e999))
), patterns AS (  -- The patterns of missing values.
    SELECT has1, has2, count(*) OVER () AS pattern_count,
        1e0 * count(*) * sum(count(*)) OVER () AS pairs
    FROM finite_points WHERE has1 OR has2 GROUP BY has1, has2
), subspaces AS MATERIALIZED (  -- A row is judged on the columns that it has, so each pattern gets a number.
    SELECT has1, has2, CASE WHEN pattern_count > 5000
            THEN json_extract('{}', 'sql_outliers: ' || 'The rows have over 5,000 different patterns of missing values, and each is judged by itself. Leave out the columns with the most gaps, or keep only the complete rows in a CTE or view.')
        ELSE row_number() OVER () END AS subspace FROM patterns UNION ALL SELECT * FROM subspaces WHERE 0
), located_points AS MATERIALIZED (  -- Each row, in every subspace whose columns it has.
    SELECT subspace, row_id, true AS in_baseline, subspaces.has1 = finite_points.has1 AND subspaces.has2 = finite_points.has2 AS is_query,
        CASE WHEN subspaces.has1 THEN x1 ELSE 0e0 END AS c1, CASE WHEN subspaces.has2 THEN x2 ELSE 0e0 END AS c2
    FROM finite_points JOIN subspaces ON subspaces.has1 <= finite_points.has1 AND subspaces.has2 <= finite_points.has2 UNION ALL SELECT * FROM located_points WHERE 0
), baseline AS NOT MATERIALIZED (  -- The rows to judge by.
    SELECT * FROM located_points WHERE in_baseline
), queries AS MATERIALIZED (  -- The rows to judge, with how many others there are.
    SELECT *, baseline_rows - CAST(in_baseline AS INTEGER) AS others FROM located_points
    JOIN (SELECT subspace, count(*) FILTER (WHERE in_baseline) AS baseline_rows FROM located_points GROUP BY subspace) AS sizes USING (subspace) WHERE is_query UNION ALL SELECT * FROM queries WHERE 0
), gridded_points AS MATERIALIZED (  -- Cells so small that any two points in adjacent ones are within d.
    SELECT *, +CAST(floor(min(max(c1 / 0.7071067811865475e0, -1e12), 1e12)) AS BIGINT) AS i1, +CAST(floor(min(max(c2 / 0.7071067811865475e0, -1e12), 1e12)) AS BIGINT) AS i2 FROM located_points UNION ALL SELECT * FROM gridded_points WHERE 0
), cell_counts AS MATERIALIZED (  -- Each cell's rows, their box, and its block of cells.
    SELECT row_number() OVER () AS cell_id, subspace, i1, i2, +CAST(floor(CAST(i1 AS REAL) / 3) AS BIGINT) AS block1, +CAST(floor(CAST(i2 AS REAL) / 3) AS BIGINT) AS block2,
        min(c1) AS low1, max(c1) AS high1, min(c2) AS low2, max(c2) AS high2, count(*) FILTER (WHERE is_query) AS judged_rows, count(*) FILTER (WHERE in_baseline) AS members,
        CAST(sum(count(*) FILTER (WHERE in_baseline)) OVER (PARTITION BY subspace) AS BIGINT) AS baseline_rows FROM gridded_points GROUP BY subspace, i1, i2 UNION ALL SELECT * FROM cell_counts WHERE 0
), sparse_cells AS MATERIALIZED (  -- Those that may hold an outlier.
    SELECT * FROM cell_counts AS own WHERE judged_rows > 0 AND (members - 1 <= 3
        OR NOT sqrt((max(own.high1 - own.low1, own.high1 - own.low1)) * (max(own.high1 - own.low1, own.high1 - own.low1)) + (max(own.high2 - own.low2, own.high2 - own.low2)) * (max(own.high2 - own.low2, own.high2 - own.low2))) <= 2.0e0) UNION ALL SELECT * FROM sparse_cells WHERE 0
), adjacent_blocks AS MATERIALIZED (  -- No two points are within d unless their blocks are adjacent.
    SELECT sparse_cells.*, block1 + steps1.step AS next1, block2 + steps2.step AS next2 FROM sparse_cells CROSS JOIN (SELECT -1 AS step UNION ALL VALUES (0), (1)) AS steps1 CROSS JOIN (SELECT -1 AS step UNION ALL VALUES (0), (1)) AS steps2 UNION ALL SELECT * FROM adjacent_blocks WHERE 0
), cell_neighbours AS MATERIALIZED (  -- The cells that may be within d, and whether they surely are.
    SELECT own.cell_id, other.cell_id AS other_id, other.members, sqrt((max(other.high1 - own.low1, own.high1 - other.low1)) * (max(other.high1 - own.low1, own.high1 - other.low1)) + (max(other.high2 - own.low2, own.high2 - other.low2)) * (max(other.high2 - own.low2, own.high2 - other.low2))) <= 2.0e0 AS surely_near
    FROM adjacent_blocks AS own JOIN cell_counts AS other ON other.subspace = own.subspace AND other.block1 = own.next1 AND other.block2 = own.next2
    WHERE sqrt((max(other.low1 - own.high1, own.low1 - other.high1, 0)) * (max(other.low1 - own.high1, own.low1 - other.high1, 0)) + (max(other.low2 - own.high2, own.low2 - other.high2, 0)) * (max(other.low2 - own.high2, own.low2 - other.high2, 0))) <= 2.0e0 UNION ALL SELECT * FROM cell_neighbours WHERE 0
), cell_bounds AS MATERIALIZED (  -- How many rows are surely near a cell, and how many may be.
    SELECT cell_id, CAST(sum(CASE WHEN surely_near THEN members ELSE 0 END) AS BIGINT) AS surely, CAST(sum(members) AS BIGINT) AS possibly FROM cell_neighbours GROUP BY cell_id UNION ALL SELECT * FROM cell_bounds WHERE 0
), cell_points AS MATERIALIZED (  -- Each row with its cell.
    SELECT gridded_points.*, cell_id, baseline_rows FROM gridded_points JOIN cell_counts USING (subspace, i1, i2) UNION ALL SELECT * FROM cell_points WHERE 0
), open_points AS MATERIALIZED (  -- The rows that those bounds do not clear.
    SELECT cell_points.*, surely FROM cell_points JOIN cell_bounds USING (cell_id) WHERE is_query AND surely - CAST(in_baseline AS INTEGER) <= 3 UNION ALL SELECT * FROM open_points WHERE 0
), comparisons AS MATERIALIZED (  -- They are compared with the rows of the cells that are in doubt.
    SELECT queries.row_id, count(*) AS compared FROM open_points AS queries JOIN cell_neighbours ON cell_neighbours.cell_id = queries.cell_id AND NOT surely_near
    JOIN cell_points AS baseline ON baseline.cell_id = other_id AND baseline.in_baseline
    WHERE sqrt((baseline.c1 - queries.c1) * (baseline.c1 - queries.c1) + (baseline.c2 - queries.c2) * (baseline.c2 - queries.c2)) <= 2.0e0 GROUP BY queries.row_id UNION ALL SELECT * FROM comparisons WHERE 0
), near_counts AS MATERIALIZED (  -- How many other rows are within d.
    SELECT row_id, surely + coalesce(compared, 0) - CAST(in_baseline AS INTEGER) AS near FROM open_points LEFT JOIN comparisons USING (row_id) UNION ALL SELECT * FROM near_counts WHERE 0
), measures AS MATERIALIZED (  -- The score is the share of the rows that are farther.
    SELECT row_id, near AS detail, coalesce(CAST(others - near AS REAL) / baseline_rows, 0e0) AS score
    FROM queries LEFT JOIN near_counts USING (row_id) WHERE baseline_rows > 0 AND 0 <= 3 UNION ALL SELECT * FROM measures WHERE 0
), scores AS MATERIALIZED (  -- NULL where a row cannot be judged.
    SELECT points.*, baseline_rows, detail, CASE WHEN (abs(x1) IS 9e999) OR (abs(x2) IS 9e999) THEN 9e999 ELSE score END AS score
    FROM points LEFT JOIN queries USING (row_id) LEFT JOIN measures USING (row_id) UNION ALL SELECT * FROM scores WHERE 0
), tally AS MATERIALIZED (  -- It is an error if no row could be judged.
    SELECT count(score) AS judged, count(*) - count(score) AS unjudged, CASE WHEN count(score) = 0 THEN
        (SELECT 'No row could be judged: ' || CASE WHEN (x1 IS NULL) AND (x2 IS NULL) THEN 'every chosen column is missing' ELSE
            'k = 3 needs more rows, but the source has only ' || baseline_rows || CASE baseline_rows WHEN 1 THEN ' row' ELSE ' rows' END || ' to judge by. Lower k' END || '.'
        FROM scores WHERE score IS NULL ORDER BY coalesce(baseline_rows, -1) DESC LIMIT 1)
    END AS problem FROM scores UNION ALL SELECT * FROM tally WHERE 0
), verdicts AS MATERIALIZED (  -- Which rows are outliers.
    SELECT scores.*, CASE WHEN score IS NOT NULL THEN (abs(score) IS 9e999) OR coalesce(detail <= 3, false) END AS is_outlier
    FROM scores UNION ALL SELECT * FROM verdicts WHERE 0
), flagged AS MATERIALIZED (  -- Only the outliers are explained.
    SELECT * FROM queries WHERE row_id IN (SELECT row_id FROM verdicts WHERE is_outlier) UNION ALL SELECT * FROM flagged WHERE 0
), slab_points AS (  -- Their nearest rows may lie beyond d, so the rows are cut into slabs,
    SELECT *, CAST(sqrt(count(*) OVER (PARTITION BY subspace)) / 2 + 16 AS BIGINT) AS size, row_number() OVER (PARTITION BY subspace ORDER BY c1 ASC) AS place FROM baseline
), region_points AS MATERIALIZED (  -- and those into regions of about √N / 2 rows,
    SELECT subspace, row_id, c1, c2, (place) / (CAST(2 * size * sqrt(size) AS BIGINT)) * 1000000
        + (row_number() OVER (PARTITION BY subspace, (place) / (CAST(2 * size * sqrt(size) AS BIGINT)) ORDER BY c2 ASC)) / (size) AS region FROM slab_points UNION ALL SELECT * FROM region_points WHERE 0
), regions AS MATERIALIZED (  -- each with its box.
    SELECT subspace, region, count(*) AS members, min(c1) AS low1, max(c1) AS high1, min(c2) AS low2, max(c2) AS high2 FROM region_points GROUP BY subspace, region UNION ALL SELECT * FROM regions WHERE 0
), reaches AS MATERIALIZED (  -- A region with enough rows has them all within its farthest corner.
    SELECT row_id, min(sqrt((max(high1 - queries.c1, queries.c1 - low1)) * (max(high1 - queries.c1, queries.c1 - low1)) + (max(high2 - queries.c2, queries.c2 - low2)) * (max(high2 - queries.c2, queries.c2 - low2))))
        FILTER (WHERE members > 5) AS reach FROM flagged AS queries JOIN regions USING (subspace) GROUP BY row_id UNION ALL SELECT * FROM reaches WHERE 0
), seekers AS MATERIALIZED (  -- No region beyond that can matter.
    SELECT queries.*, region FROM flagged AS queries JOIN reaches USING (row_id) JOIN regions USING (subspace)
    WHERE sqrt((max(low1 - queries.c1, queries.c1 - high1, 0)) * (max(low1 - queries.c1, queries.c1 - high1, 0)) + (max(low2 - queries.c2, queries.c2 - high2, 0)) * (max(low2 - queries.c2, queries.c2 - high2, 0))) <= coalesce(reach, 9e999) UNION ALL SELECT * FROM seekers WHERE 0
), radii AS MATERIALIZED (  -- How far the rows that explain an outlier reach.
    SELECT row_id, max(distance) AS distance FROM (SELECT *, row_number() OVER (PARTITION BY row_id ORDER BY distance ASC) AS place FROM (
        SELECT queries.row_id, sqrt((baseline.c1 - queries.c1) * (baseline.c1 - queries.c1) + (baseline.c2 - queries.c2) * (baseline.c2 - queries.c2)) AS distance
        FROM seekers AS queries JOIN region_points AS baseline ON baseline.subspace = queries.subspace AND baseline.row_id <> queries.row_id AND baseline.region = queries.region
    ) AS pairs) AS ranked_pairs WHERE place <= 5 GROUP BY row_id UNION ALL SELECT * FROM radii WHERE 0
), bounded AS MATERIALIZED (  -- Each outlier with that radius.
    SELECT * FROM seekers JOIN radii USING (row_id) UNION ALL SELECT * FROM bounded WHERE 0
), nearest_rows AS (  -- The rows within it.
    SELECT queries.row_id, baseline.c1, baseline.c2 FROM bounded AS queries JOIN region_points AS baseline ON baseline.subspace = queries.subspace AND baseline.row_id <> queries.row_id AND baseline.region = queries.region
    WHERE sqrt((baseline.c1 - queries.c1) * (baseline.c1 - queries.c1) + (baseline.c2 - queries.c2) * (baseline.c2 - queries.c2)) <= queries.distance
), medians AS MATERIALIZED (  -- Their median is what was expected.
    SELECT row_id, sum(c1 * (1 - abs(place1 - 1 - (size - 1) * 0.5e0))) FILTER (WHERE 1 - abs(place1 - 1 - (size - 1) * 0.5e0) > 0) AS median1, sum(c2 * (1 - abs(place2 - 1 - (size - 1) * 0.5e0))) FILTER (WHERE 1 - abs(place2 - 1 - (size - 1) * 0.5e0) > 0) AS median2
    FROM (SELECT *, count(*) OVER (PARTITION BY row_id) AS size,
        row_number() OVER (PARTITION BY row_id ORDER BY c1 ASC) AS place1, row_number() OVER (PARTITION BY row_id ORDER BY c2 ASC) AS place2 FROM nearest_rows) GROUP BY row_id UNION ALL SELECT * FROM medians WHERE 0
), expectations AS MATERIALIZED (  -- Each row beside what its neighbours hold.
    SELECT verdicts.*, median1 AS normal1, median2 AS normal2 FROM verdicts LEFT JOIN medians USING (row_id) WHERE is_outlier UNION ALL SELECT * FROM expectations WHERE 0
), gaps AS (  -- How far off each value is.
    SELECT *, CASE WHEN (abs(x1) IS 9e999) THEN 9e999 WHEN (x1 IS NULL) OR normal1 IS NULL THEN -1 ELSE abs(x1 - normal1) END AS gap1,
        CASE WHEN (abs(x2) IS 9e999) THEN 9e999 WHEN (x2 IS NULL) OR normal2 IS NULL THEN -1 ELSE abs(x2 - normal2) END AS gap2 FROM expectations LIMIT -1 OFFSET 0
), blamed AS MATERIALIZED (  -- The farthest is blamed.
    SELECT *, CASE blame WHEN 1 THEN x1 WHEN 2 THEN x2 END AS value, CASE blame WHEN 1 THEN normal1 WHEN 2 THEN normal2 END AS expected
    FROM (SELECT *, CASE max(gap1, gap2, 0) WHEN gap1 THEN 1 WHEN gap2 THEN 2 END AS blame FROM gaps LIMIT -1 OFFSET 0) AS widest_gaps UNION ALL SELECT * FROM blamed WHERE 0
), worded AS (  -- A stored value has ten digits, and the others about four.
    SELECT *, CASE WHEN is_outlier AND abs(value) < 9e999 THEN replace(printf('%.15g', 0 + CASE WHEN abs(value) < 1e-15 THEN value ELSE round(value, CAST(min(max(3 - floor(log10(min(abs(value), abs(min(abs(value) / 1e6, coalesce(abs(value - expected), 1e9))), 1e9) + 1e-300)), 0), 300) AS INTEGER)) END), '.0e', 'e') END AS value_text,
        CASE WHEN is_outlier AND abs(value) < 9e999 THEN replace(printf('%.15g', 0 + CASE WHEN abs(expected) < 1e-15 THEN expected ELSE round(expected, CAST(min(max(3 - floor(log10(min(abs(expected), abs(value - expected), 1e9) + 1e-300)), 0), 300) AS INTEGER)) END), '.0e', 'e') END AS expected_text,
        CASE WHEN is_outlier AND abs(score) < 9e999 THEN replace(printf('%.15g', 0 + CASE WHEN abs(score) < 1e-15 THEN score ELSE round(score, CAST(min(max(3 - floor(log10(min(abs(score), 1e9) + 1e-300)), 0), 300) AS INTEGER)) END), '.0e', 'e') ELSE 'Infinity' END AS score_text FROM blamed
), findings AS MATERIALIZED (  -- What the result says of each row.
    SELECT row_id AS _outlier_key, is_outlier, score AS outlier_score, rank() OVER (ORDER BY score DESC NULLS LAST) AS outlier_rank,
        CASE blame WHEN 1 THEN 'x' WHEN 2 THEN 'y' END AS outlier_column, expected AS outlier_expected,
        CAST(NULL AS REAL) AS outlier_low, CAST(NULL AS REAL) AS outlier_high,
        CASE WHEN (abs(value) IS 9e999) THEN CASE blame WHEN 1 THEN 'x' WHEN 2 THEN 'y' END || ' is ' || CASE WHEN value > 0 THEN 'Infinity' ELSE '-Infinity' END
            ELSE CASE WHEN value <> expected THEN CASE blame WHEN 1 THEN 'x' WHEN 2 THEN 'y' END || ' ' || value_text || ', expected about ' || expected_text || '; ' ELSE '' END
                || detail || ' of ' || (baseline_rows - 1) || ' other rows within 2' END AS outlier_reason,
        CAST(detail AS BIGINT) AS outlier_near,
        CAST(baseline_rows - 1 - detail AS BIGINT) AS outlier_far
    FROM worded UNION ALL SELECT * FROM findings WHERE 0
), found AS MATERIALIZED (  -- A key could not be dropped again, so the stored rows are found by their values.
    SELECT * FROM findings CROSS JOIN points ON row_id = _outlier_key GROUP BY x1, x2 UNION ALL SELECT * FROM found WHERE 0
)
SELECT source.*, found.is_outlier, found.outlier_score, found.outlier_rank, found.outlier_column,
    found.outlier_expected, found.outlier_low, found.outlier_high, found.outlier_reason, found.outlier_near, found.outlier_far
FROM source CROSS JOIN found ON found.x1 IS CAST(nullif(trim(source."x") <> '', 0) * source."x" AS REAL) AND found.x2 IS CAST(nullif(trim(source."y") <> '', 0) * source."y" AS REAL)
ORDER BY found.outlier_score DESC LIMIT (SELECT CASE WHEN problem IS NULL THEN -1 ELSE json_extract('{}', 'sql_outliers: ' || problem) END FROM tally)
