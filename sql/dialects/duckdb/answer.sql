{# frame/answer.sql for DuckDB, which can drop columns without knowing the source's. Each step that they pass through
   adds to the time to bind. A group is a key of its own, since DuckDB 1.4 ignores a collation inside a row. #}
{% set join_keys = several('_outlier_g#', 0 if numbered else g) + ['_outlier_key'] %}
source_rows AS (
    SELECT COLUMNS(lambda name: lower(name) NOT IN {{ result_columns | literal }})
    {%- if numbered %}

    FROM source
    {% else %},
        {% for name in group_by %}{{ name | identifier }} AS _outlier_g{{ loop.index }}, {% endfor %}row(
        {% for name in columns %}
            {{ engine.number_or_key(name | identifier, name) }}{{ ',' if not loop.last }}
        {% endfor %}
        ) AS _outlier_key
    FROM source_again
    {% endif %}
)
{%- set same_row %}{% for key in join_keys %}source_rows.{{ key }} IS NOT DISTINCT FROM found.{{ key }}{{ ' AND ' if not loop.last }}{% endfor %}{% endset %}
{% set result %}
    SELECT source_rows.* EXCLUDE ({{ join_keys | join(', ') }}), {{ findings_columns }}
    {% if kernel_ranks %}
    FROM findings AS found POSITIONAL JOIN source_rows
    WHERE CASE WHEN {{ same_row }} THEN true ELSE error('The source''s rows changed order. SET preserve_insertion_order = true.') END
    {%- else %}
    FROM findings AS found JOIN source_rows ON {{ same_row }}
    {%- endif %}
{% endset %}
{% if all_rows %}

{{ result }}
ORDER BY found.outlier_score DESC NULLS LAST
{% else %},
result AS {{ 'MATERIALIZED ' if not numbered }}(
{{ result }}
)
{# The optimiser drops a check in a WHERE clause, but not a branch of a union under OFFSET 0. #}
SELECT * FROM (
    SELECT * FROM result
    {% if with_tally %}
    UNION ALL BY NAME
    SELECT coalesce(judged, 0)::BIGINT AS _outlier_judged, coalesce(unjudged, 0)::BIGINT AS _outlier_unjudged
        {{- ', profile AS _outlier_profile' if whole_table }} FROM tally
    {% endif %}
    UNION ALL BY NAME
    SELECT CAST(error(problem) AS BOOLEAN) AS is_outlier
    FROM (
        SELECT CASE
        {% if not numbered %}
            WHEN fingerprint IS DISTINCT FROM (SELECT sum(hash(outlier_score)) FROM result)
                THEN 'The source gave different rows on a second read, as a sample or a stream does. Store it in a table first.'
        {% endif %}
            WHEN judged IS NULL THEN {{ pieces.nothing_judged }}
        END AS problem
        FROM tally
    )
    WHERE problem IS NOT NULL
    OFFSET 0
)
ORDER BY outlier_score DESC NULLS LAST{{ ', _outlier_judged NULLS FIRST' if with_tally }}
{% endif %}
