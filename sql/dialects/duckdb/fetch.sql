{# For a call from Python: the source's rows that have the keys in the text `keys`, in that order; or every row, in its own. #}
SELECT source.* EXCLUDE (_outlier_key) FROM (SELECT {{ source.key }} AS _outlier_key, * FROM {{ source.relation }}) AS source
{% if not call.all_rows %}
JOIN (SELECT unnest(keys) AS _outlier_key, unnest(range(len(keys))) AS _outlier_place FROM (SELECT CAST({{ keys | literal }} AS BIGINT[]) AS keys)) USING (_outlier_key)
ORDER BY _outlier_place ASC
{% elif not keeps_order %}
ORDER BY source._outlier_key ASC
{% endif %}
