{# The reasons, where no Python runs. They are the same sentences, but name no typing error. #}
{% set fields = dict(name=pieces.blamed_name, value='value_text', low='low_text', high='high_text', side="CASE WHEN x > high THEN 'above' ELSE 'below' END") %}
scaled AS (
    SELECT *, {{ pieces.blamed_type() }} AS type,
        CASE WHEN {{ engine.is_finite('x') }} THEN {{ engine.least(['high - low', '100 * ' ~ engine.greatest(['low - x', 'x - high'])]) }} ELSE 0 END AS scale
    FROM {{ worth_wording }}
),
worded AS (
    SELECT *,
    {% for name, value, scale in [('value', 'x', engine.least(['abs(x) / 1e6', 'scale'])), ('low', 'low', 'scale'), ('high', 'high', 'scale')] %}
        CASE WHEN is_outlier THEN {{ engine.shown(value, scale, 'type') }} END AS {{ name }}_text{{ ',' if not loop.last }}
    {% endfor %}
    FROM scaled
),
explained AS (
    SELECT *, CASE
        WHEN is_outlier IS NOT TRUE THEN obstacle
        WHEN {{ engine.is_infinite('x') }} THEN {{ wording.INFINITE | sentence(**fields) }}
        WHEN {{ engine.is_infinite('high') }} THEN {{ wording.UNDER | sentence(**fields) }}
        WHEN {{ engine.is_infinite('low') }} THEN {{ wording.OVER | sentence(**fields) }}
        ELSE {{ wording.OUTSIDE | sentence(**fields) }}
    END{% if range_wording.note %} || CASE WHEN is_outlier AND noted AND {{ engine.is_finite('x') }} THEN {{ ('; ' ~ range_wording.note) | literal }} ELSE '' END{% endif %} AS reason
    FROM worded
),
