{# Adds the reasons. By now the flagged rows are sorted together, so they reach Python many to a call.
   Plain SQL has the same sentences, but names no typing error. #}
{% set wanted = '' if all_rows else ' WHERE point IS NOT NULL' %}
{% if namespace %}
explained AS (
    SELECT * REPLACE (CASE WHEN is_outlier THEN {{ engine.write_reasons(range_wording, pieces.row_type) }} ELSE reason END AS reason)
    FROM verdicts{{ wanted }}
),
{% else %}
{% set fields = dict(name=pieces.blamed_name, value='value_text', low='low_text', high='high_text', side="if(x > high, 'above', 'below')") %}
worded AS (
    SELECT *, {{ pieces.blamed_type }} AS type, least(high - low, 100 * greatest(low - x, x - high)) AS scale,
    {% for name, value, scale in [('value', 'x', 'least(abs(x) / 1e6, scale)'), ('low', 'low', 'scale'), ('high', 'high', 'scale')] %}
        CASE WHEN is_outlier THEN {{ engine.shown(value, scale, 'type') }} END AS {{ name }}_text{{ ',' if not loop.last }}
    {% endfor %}
    FROM verdicts{{ wanted }}
),
explained AS (
    SELECT * REPLACE (concat_ws('; ', CASE
        WHEN is_outlier IS NOT TRUE THEN reason
        WHEN isinf(x) THEN {{ wording.INFINITE | sentence(**fields) }}
        WHEN isinf(high) THEN {{ wording.UNDER | sentence(**fields) }}
        WHEN isinf(low) THEN {{ wording.OVER | sentence(**fields) }}
        ELSE {{ wording.OUTSIDE | sentence(**fields) }}
    END, CASE WHEN is_outlier AND noted AND isfinite(x) THEN {{ range_wording.note | literal }} END) AS reason)
    FROM worded
),
{% endif %}
