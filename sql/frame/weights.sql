{# `scale`: a column's differences are multiplied by 1 / its spread in the baseline, or 0 if it has none. #}
{% set winsorized = scale == 'winsorized' %}
{% set pulled_in = engine.greatest([engine.least(['x#', 'high#']), 'low#']) %}
baseline_values AS (
    SELECT {{ groups }}{{ each('CASE WHEN NOT ' ~ engine.is_missing('x#') ~ ' THEN x# END AS x#', m) }}
    FROM unscaled_points
    WHERE {{ 'NOT is_source AND ' if reference }}NOT ({{ each(engine.is_infinite('x#'), m, ' OR ') }})
),
{# Deviations are measured from near the middle, so that nothing cancels. #}
origins AS (
    SELECT {{ groups }}{{ each('min(x#) AS centre#, ' ~ ('min' if engine.has_deviation else 'avg') ~ '(x#) AS origin#', m) }}
    FROM baseline_values
    {{ by_group }}
),
{% if winsorized %}
limits AS (
{{ engine.inner_ends('baseline_values', several('g#', g), m) }}
),
{% endif %}
spreads AS (
    SELECT {{ each('baseline_values.g#, ', g, '') }}
        {{ each('min(centre#) AS centre#, ' ~ engine.deviation('x# - origin#', 'x# IS NOT NULL') ~ ' AS deviation#', m, ',\n        ') }}{% if winsorized %},
        {{ each('min(low#) AS middle#, ' ~ engine.deviation(pulled_in ~ ' - low#', 'x# IS NOT NULL AND low# < high#') ~ ' AS winsorized#', m, ',\n        ') }}{% endif %}

    FROM baseline_values
    JOIN origins ON {{ engine.same_group('baseline_values', 'origins', g) }}
    {% if winsorized %}
    JOIN limits ON {{ engine.same_group('baseline_values', 'limits', g) }}
    {% endif %}
    {{ by_group | replace('g', 'baseline_values.g') }}
),
{% call engine.stored('weights') %}
    SELECT {{ groups }}{{ each('centre#', m) }},
    {% for axis in range(1, m + 1) %}
        CASE
        {% if winsorized %}
            WHEN winsorized{{ axis }} > {{ noise.NO_SPREAD | literal }} * abs(middle{{ axis }}) THEN 1 / winsorized{{ axis }}
        {% endif %}
            WHEN deviation{{ axis }} > {{ noise.NO_SPREAD | literal }} * abs(centre{{ axis }}) THEN 1 / deviation{{ axis }}
            ELSE 0e0
        END AS w{{ axis }}{{ ',' if not loop.last }}
    {% endfor %}
    FROM spreads
{% endcall %},
{% if reference %}
{# A new value against a constant reference is infinitely far, so no search is needed. #}
{% set is_novel = 'w# = 0 AND NOT ' ~ engine.is_missing('x#') ~ ' AND abs(x# - centre#) > ' ~ noise.SAME_VALUE | literal ~ ' * abs(centre#)' %}
{% call engine.stored('marked_points') %}
    SELECT unscaled_points.*, {{ each('centre#', m) }}, CASE
        {{ each('WHEN is_source AND ' ~ is_novel ~ ' THEN #', m, '\n        ') }}
    END AS blame
    FROM unscaled_points LEFT JOIN weights ON {{ engine.same_group('unscaled_points', 'weights', g) }}
{% endcall %},
novel_points AS (
    SELECT *, {{ engine.pick('blame', several('x#', m)) }} AS value, {{ engine.pick('blame', several('centre#', m)) }} AS expected,
        {{ pieces.blamed_type() }} AS type
    FROM marked_points
    WHERE blame IS NOT NULL
),
points AS (SELECT {{ 'row_id, ' if numbered }}is_source, {{ groups }}{{ each('x#', m) }} FROM marked_points WHERE blame IS NULL),
{% else %}
points AS {{ engine.inlined }}(SELECT * FROM unscaled_points),
{% endif %}
