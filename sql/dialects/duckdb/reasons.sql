{# By now the flagged rows are sorted together, so they reach Python many to a call. #}
explained AS (
    SELECT *, CASE WHEN is_outlier THEN _sql_outliers_reasons(struct_pack(
        options := {{ range_wording | json | literal }}, types := {{ pieces.row_type }},
        blame := blame::BIGINT, noted := coalesce(noted, false), x, expected, low, high
    )) ELSE obstacle END AS reason
    FROM {{ worth_wording }}
),
