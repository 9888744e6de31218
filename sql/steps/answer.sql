{# The last step: the source's rows beside their `findings`. `tally` holds any problem. #}
{% set found_columns %}{% for column in call.result_columns %}found.{{ column.name }}{{ (',\n    ' if loop.index == 4 else ', ') if not loop.last }}{% endfor %}{% endset %}
{% set has_tally = in_sql and not call.all_rows %}
{% if source.columns %}
{% set own_columns = source.own_columns(call.result_columns) %}

SELECT {% for name in own_columns %}{{ engine.column('source', name) }} AS {{ name | identifier }}, {% endfor %}{{ found_columns }}{{ ', NULL AS _outlier_judged, NULL AS _outlier_unjudged' if with_tally }}
{# A CROSS JOIN keeps its order, so a stored table is searched by its key and any other is scanned. #}
FROM {{ 'findings AS found CROSS JOIN source' if source.key else 'source CROSS JOIN findings AS found' }}
WHERE source._outlier_key = found._outlier_key
{% if with_tally %}
UNION ALL
SELECT {{ 'NULL, ' * (own_columns | length + call.result_columns | length) }}judged, unjudged FROM tally
ORDER BY outlier_score DESC NULLS LAST
{% else %}
ORDER BY {{ 'found.outlier_score DESC, ' if not call.all_rows }}source._outlier_key ASC
{% if not in_sql and not source.key %}
{# This runs the core, and so raises its error, even if the user's filter leaves no row to scan. #}
LIMIT (SELECT count(*) FROM findings)
{% endif %}
{% endif %}
{% elif engine.can_drop_key %}

SELECT (source._outlier_row).*, {{ found_columns }}
FROM source JOIN findings AS found USING (_outlier_key)
ORDER BY {{ 'found.outlier_score DESC, ' if not call.all_rows }}source._outlier_key ASC
{% else %}
{% call engine.stored('found', 'A key could not be dropped again, so the stored rows are found by their values.') %}
    SELECT * FROM findings CROSS JOIN points ON row_id = _outlier_key GROUP BY {{ groups }}{{ each('x#', m) }}
{% endcall %}

SELECT source.*, {{ found_columns }}
FROM source CROSS JOIN found ON {% for name in call.group_by %}{{ engine.same(engine.key(engine.column('source', name)), 'found.g' ~ loop.index) }} AND {% endfor %}
{% for name in call.columns %}{{ engine.same('found.x' ~ loop.index, engine.checked_number(engine.column('source', name))) }}{{ ' AND ' if not loop.last }}{% endfor %}

{{ 'ORDER BY found.outlier_score DESC ' if not call.all_rows -}}
{% endif %}
{% if has_tally %}
{# No optimiser can skip a check that is the LIMIT. #}
LIMIT (SELECT CASE WHEN problem IS NULL THEN {{ engine.no_limit }} ELSE {{ engine.fail('problem', 'BIGINT') }} END FROM tally)
{% endif %}
