{# A flagged value's reason. Plain SQL has the same sentence, but names no typing error. #}
{% if namespace %}
{{ engine.write_reasons(range_wording, pieces.row_type) }}
{%- else %}
{% set scale = 'least(high - low, 100 * greatest(low - x, x - high))' %}
{% set fields = dict(name=pieces.blamed_name, value='value_text', low='low_text', high='high_text', side="if(x > high, 'above', 'below')") %}
(
        SELECT concat_ws('; ', CASE
            WHEN isinf(x) THEN {{ wording.INFINITE | sentence(**fields) }}
            WHEN isinf(high) THEN {{ wording.UNDER | sentence(**fields) }}
            WHEN isinf(low) THEN {{ wording.OVER | sentence(**fields) }}
            ELSE {{ wording.OUTSIDE | sentence(**fields) }}
        END, CASE WHEN noted AND isfinite(x) THEN {{ range_wording.note | literal }} END)
        FROM (
            SELECT {{ engine.shown('x', 'least(abs(x) / 1e6, ' ~ scale ~ ')', 'type') }} AS value_text,
                {{ engine.shown('low', scale, 'type') }} AS low_text, {{ engine.shown('high', scale, 'type') }} AS high_text
            FROM (SELECT {{ pieces.blamed_type }} AS type)
        )
    )
{%- endif %}
