{# fits, from quantiles(keys.., rows, centre, lower, upper, spread), as core/ranges.py's around_the_median. #}
{% set factor = (1.2533 * sigmas_a_spread) | literal %}
{% set noted = 'stand_in > ' ~ rounding.NO_SPREAD | literal ~ ' * abs(centre)' %}
{% call engine.indexed('stand_ins', 'Where over half the values are equal, the mean absolute deviation stands in.') %}
    SELECT {{ keys_of('quantiles') }}{{ factor }} * {{ engine.mean('abs(x - centre)') }} AS stand_in FROM {{ joined('baseline_values', 'quantiles') }} WHERE {{ is_noise('spread', 'centre') }}
    {{- '\n    GROUP BY ' ~ keys_of('quantiles')[:-2] if keys }}
{% endcall %}
{% set step = engine.stored if keys or namespace else engine.step %}
{% call step('fits', 'Among so many rows, no score can pass `highest`.') %}
    SELECT {{ keys_of('quantiles') }}rows, 0 AS origin, centre, lower, upper, CASE WHEN stand_in IS NULL THEN spread WHEN {{ noted }} THEN stand_in ELSE 0 END AS spread,
        CASE WHEN {{ noted }} THEN rows / {{ factor }}{% for most in highest %} WHEN rows = {{ loop.index }} THEN {{ most }}{% endfor %} ELSE {{ engine.infinity }} END AS highest,
        {{ call.threshold | literal }} AS cut, {{ noted }} AS noted FROM {{ joined('quantiles', 'stand_ins', 'LEFT') }}
{% endcall %}
