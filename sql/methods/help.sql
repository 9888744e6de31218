WITH functions(name, description, options, example) AS (VALUES
{% for function in methods.values() | list + scalars.values() | list %}
    (
        {{ function.name | literal }},
        {{ function.summary | literal }},
        {{ function.parameters | map('described') | join(', ') | literal }},
        {{ function.example | replace('outlier.', (namespace or 'outlier') ~ '.') | literal }}
    ){{ ',' if not loop.last }}
{% endfor %}
)
SELECT * FROM functions
