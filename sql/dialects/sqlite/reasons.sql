{# The flagged rows reach Python together, since a call for each would be a hundred times slower. #}
{% call engine.stored('reasons') %}
{% call engine.from_python(
    'reasons', dict(options=range_wording), 'numbers', 'row_id', ['blame', 'coalesce(noted, false)', 'x', 'expected', 'low', 'high'],
    'verdicts WHERE is_outlier', ['row_id', 'sentence'],
) %}{{ pieces.row_type }}{% endcall %}
{% endcall %},
explained AS (SELECT verdicts.*, coalesce(sentence, obstacle) AS reason FROM verdicts LEFT JOIN reasons USING (row_id)),
