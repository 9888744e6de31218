{# fits, from quantiles(keys.., rows, centre, lower, upper, spread, highest). Where over half the values are
   equal the spread is 0, and `sigmas_a_spread` times a sigma from the mean absolute deviation stands in. #}
flat AS (SELECT {{ keys }}centre FROM quantiles WHERE {{ is_noise('spread', 'centre') }}),
stand_ins AS (
    SELECT {{ keys_of('flat') }}{{ (1.2533 * sigmas_a_spread) | literal }} * favg(abs(x - centre)) AS stand_in
    FROM baseline_values {{ join('baseline_values', 'flat') }}
    {{ 'GROUP BY ' ~ keys_of('flat')[:-2] if keys }}
),
fits AS (
    SELECT {{ keys_of('quantiles') }}rows, 0 AS origin, centre, lower, upper, {{ threshold | literal }} AS cut,
        NOT {{ is_noise('stand_in', 'centre') }} AS noted,
        CASE WHEN noted THEN stand_in WHEN NOT noted THEN 0 ELSE quantiles.spread END AS spread,
        if(noted, rows / {{ (1.2533 * sigmas_a_spread) | literal }}, quantiles.highest) AS highest
    FROM quantiles {{ join('quantiles', 'stand_ins', 'LEFT') }}
),
