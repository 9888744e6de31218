{# Spark runs a Python function on every row, whatever CASE says, so the function is told which to word. #}
explained AS (
    SELECT *, coalesce(_sql_outliers_reasons(
        {{ range_wording | json | literal }}, {{ pieces.row_type | literal }}, coalesce(is_outlier, false),
        CAST(blame AS BIGINT), coalesce(noted, false), x, expected, low, high
    ), obstacle) AS reason
    FROM verdicts
),
