{# frame/answer.sql for Spark. The engine raises any problem itself, before it hands the rows over. #}
{% if not all_rows %}
{% call engine.stage('problems', 'problem', {}) %}SELECT {{ pieces.nothing_judged }} FROM tally WHERE judged IS NULL{% endcall %},
{% endif %}
result AS (
    SELECT {% for name in layout.own_columns(result_columns) %}{{ engine.column('source', name) }}, {% endfor %}

        {% for name in result_columns %}CAST({{ name }} AS {{ {'is_outlier': 'BOOLEAN', 'outlier_rank': 'BIGINT', 'outlier_near': 'BIGINT', 'outlier_far': 'BIGINT',
            'outlier_column': 'STRING', 'outlier_reason': 'STRING'}.get(name, 'DOUBLE') }}) AS {{ name }}{{ ', ' if not loop.last }}{% endfor %}

    FROM source JOIN findings USING (_outlier_key)
)
SELECT * FROM result
ORDER BY outlier_score DESC NULLS LAST
