{# The last step, over `result` and `tally`. The optimiser drops a check in a WHERE clause, but not a
   branch of a union under OFFSET 0. #}
SELECT * FROM (
    SELECT * FROM result
    {% if with_tally %}
    UNION ALL BY NAME
    SELECT coalesce(judged, 0)::BIGINT AS _outlier_judged, coalesce(unjudged, 0)::BIGINT AS _outlier_unjudged FROM tally
    {% endif %}
    {% if source_changed or not all_rows %}
    UNION ALL BY NAME
    SELECT CAST(error(problem) AS BOOLEAN) AS is_outlier
    FROM (
        SELECT CASE
        {% if source_changed %}
            WHEN {{ source_changed }}
                THEN 'The source gave different rows on a second read, as a sample or a stream does. Store it in a table first.'
        {% endif %}
        {% if not all_rows %}
            WHEN judged IS NULL THEN 'No row could be judged: ' || obstacle || '.'
        {% endif %}
        END AS problem
        FROM tally
    )
    WHERE problem IS NOT NULL
    {% endif %}
    OFFSET 0
)
ORDER BY outlier_score DESC NULLS LAST{{ ', _outlier_judged NULLS FIRST' if with_tally }}
