{# Blames the column that is farthest from the centre of a flagged row's neighbours, and words the reason. #}
{% set weight = '1' if scale == 'none' else 'w#' %}
{% set stored = 'CASE WHEN ' ~ engine.is_finite('x#') ~ ' THEN x# * ' ~ weight ~ ' ELSE 0 END' %}
{% call engine.stored('expectations') %}
    SELECT verdicts.*, {{ each('x#', m) }}, {{ each('w#, ', m, '') if scale != 'none' }}
    {% if metric == 'haversine' %}
        degrees(atan2(centres.centre3, sqrt(centres.centre1 * centres.centre1 + centres.centre2 * centres.centre2))) AS normal1,
        degrees(atan2(centres.centre2, centres.centre1)) + CASE WHEN x2 > 180 AND centres.centre2 < 0 THEN 360 ELSE 0 END AS normal2
    {% elif metric == 'cosine' %}
        {# The neighbours give a direction, and the row its own length. #}
        {{ each('centres.centre# / nullif(' ~ weight ~ ', 0) AS direction#', m) }},
        sqrt({{ each('power(' ~ stored ~ ', 2)', m, ' + ') }}) AS length
    {% else %}
        {{ each('centres.centre# AS normal#', m) }}
    {% endif %}
    FROM verdicts
    LEFT JOIN points USING (row_id)
    LEFT JOIN centres USING (row_id)
    {% if scale != 'none' %}
    LEFT JOIN weights ON {{ engine.same_group('verdicts', 'weights', g) }}
    {% endif %}
    {% if not all_rows %}
    WHERE is_outlier
    {% endif %}
{% endcall %},
{% set normal = 'direction# * length' if metric == 'cosine' else 'normal#' %}
{% set gaps = several('abs(x# - ' ~ normal ~ ') * ' ~ weight, m) if metric != 'haversine' else [
    'abs(x1 - normal1)', 'abs(x2 - normal2 - 360 * round((x2 - normal2) / 360)) * cos(radians(x1))'] %}
{% call engine.stored('gaps') %}
    SELECT *{% for gap in gaps %},
        CASE WHEN {{ engine.is_infinite('x' ~ loop.index) }} THEN {{ engine.infinity }} WHEN {{ engine.is_missing('x' ~ loop.index) }} OR {{ normal | replace('#', loop.index) }} IS NULL THEN -1 ELSE {{ gap }} END AS gap{{ loop.index }}{% endfor %}

    FROM expectations
{% endcall %},
{% call engine.stored('blamed') %}
    SELECT *, CASE {{ engine.greatest(several('gap#', m) + [0]) }} {{ each('WHEN gap# THEN #', m, ' ') }} END AS worst
    FROM gaps
{% endcall %},
{% call engine.stored('blamed_values') %}
    SELECT row_id, is_outlier, score, rank, detail, baseline_rows, reason AS given_reason, coalesce(blame, worst) AS blame,
        {{ engine.pick('worst', several('x#', m)) }} AS value, coalesce(expected, {{ engine.pick('worst', several(normal, m)) }}) AS expected
    FROM blamed
{% endcall %},
{% set fields = dict(
    name=pieces.blamed_name, value='value_text', expected=engine.shown('expected', 'abs(value - expected)', 'type'),
    score=engine.rounded('score', 'score'), detail='detail', others='baseline_rows' if reference else '(baseline_rows - 1)') %}
explained AS (
    SELECT *, CASE
        WHEN given_reason IS NOT NULL OR is_outlier IS NOT TRUE THEN given_reason
        WHEN {{ engine.is_infinite('value') }} THEN {{ wording.INFINITE | sentence(**fields) }}
        ELSE CASE WHEN value <> expected THEN {{ (wording.UNEXPECTED ~ '; ') | sentence(**fields) }} ELSE '' END
            || {{ evidence | sentence(**fields) }}
    END AS reason
    FROM (
        SELECT *, CASE WHEN is_outlier THEN {{ pieces.value_shown('value') }} END AS value_text
        FROM (SELECT *, {{ pieces.blamed_type() }} AS type FROM blamed_values) AS typed_values
    ) AS worded_values
),
