{# The last steps: the source's rows with their findings, worst first. #}
{% if layout %}
{% set own_columns = layout.own_columns(result_columns) %}
result AS (
    SELECT {% for name in own_columns %}{{ engine.column('source', name) }} AS {{ name | identifier }}, {% endfor %}{{ findings_columns }}
    {# A CROSS JOIN keeps its order, so a stored table is searched by its key and any other is scanned. #}
    FROM {{ 'findings AS found CROSS JOIN source' if layout.row_key else 'source CROSS JOIN findings AS found' }}
    WHERE source._outlier_key = found._outlier_key
)
{% if with_tally %}
SELECT *, NULL AS _outlier_judged, NULL AS _outlier_unjudged, NULL AS _outlier_profile FROM result
UNION ALL
SELECT {{ 'NULL, ' * (own_columns + result_columns) | length }}coalesce(judged, 0), coalesce(unjudged, 0), {{ 'profile' if whole_table else 'NULL' }} FROM tally
ORDER BY outlier_score DESC NULLS LAST, _outlier_judged NULLS FIRST
{% else %}
SELECT * FROM result
ORDER BY outlier_score DESC NULLS LAST
{% endif %}
{% else %}
{# Without the source's column names a key could not be dropped again, so rows are found by their values. #}
{% call engine.stored('found_points') %}
    SELECT *
    FROM (
        SELECT findings.*, {{ groups }}{{ each('x#', m) }}, row_number() OVER (PARTITION BY {{ groups }}{{ each('x#', m) }}) AS copy
        FROM findings JOIN {{ 'points' if scale == 'none' else 'unscaled_points' }} ON row_id = _outlier_key
    ) AS copies
    WHERE copy = 1
{% endcall %}

SELECT source.*, {{ findings_columns }}
FROM source CROSS JOIN found_points AS found
WHERE {% for name in group_by %}{{ engine.same(engine.key(engine.column('source', name)), 'found.g' ~ loop.index) }}
    AND {% endfor %}{% for name in columns %}{{ engine.same_number('found.x' ~ loop.index, engine.number(engine.column('source', name), name)) }}{{ '\n    AND ' if not loop.last }}{% endfor %}

ORDER BY found.outlier_score DESC NULLS LAST
{% endif %}
{% if not all_rows %}
{# No optimiser can skip a check that is the LIMIT. #}
LIMIT (
    SELECT CASE WHEN judged IS NULL AND obstacle IS NOT NULL
        THEN {{ engine.fail(pieces.nothing_judged, 'BIGINT') }}
        ELSE {{ engine.no_limit }}
    END
    FROM tally
)
{% endif %}
