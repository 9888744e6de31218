{# fits, from quantiles(keys.., rows, centre, lower, upper, spread, highest). Where over half the values are
   equal the spread is 0, and `sigmas_a_spread` times a sigma from the mean absolute deviation stands in. #}
{% set factor = (1.2533 * sigmas_a_spread) | literal %}
{% set noted = 'NOT ' ~ is_noise('stand_in', 'centre') %}
{% call engine.indexed('flat') %}
    SELECT {{ keys }}centre FROM quantiles WHERE {{ is_noise('spread', 'centre') }}
{% endcall %},
{% call engine.indexed('stand_ins') %}
    SELECT {{ keys_of('flat') }}{{ factor }} * {{ engine.mean('abs(x - centre)') }} AS stand_in
    FROM {{ joined('baseline_values', 'flat') }}
    {{ 'GROUP BY ' ~ keys_of('flat')[:-2] if keys }}
{% endcall %},
fits AS (
    SELECT {{ keys_of('quantiles') }}rows, 0 AS origin, centre, lower, upper, {{ threshold | literal }} AS cut, {{ noted }} AS noted,
        CASE WHEN stand_in IS NULL THEN spread WHEN {{ noted }} THEN stand_in ELSE 0 END AS spread,
        CASE WHEN {{ noted }} THEN rows / {{ factor }} ELSE highest END AS highest
    FROM {{ joined('quantiles', 'stand_ins', 'LEFT') }}
),
