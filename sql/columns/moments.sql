{# moments(keys.., rows, origin, centre, lower, upper, spread, noted): the mean and sample deviation.

   One pass is exact enough unless the spread is tiny beside the mean, or squares overflow or underflow.
   Only such groups are measured again, from their mean and in a safe unit; with none, that join is free.
   An engine with no deviation of its own finds only the unit at first, and measures every group again. #}
{% set size = 'abs(mean) + deviation' %}
{% set centre = 'coalesce(second_moments.centre, 0)' %}
{% call engine.stored('first_moments') %}
    SELECT {{ keys }}count(*) AS rows, {{ engine.mean('x') }} AS mean,
        {{ engine.deviation(engine.squarable('x')) if engine.has_deviation else 'max(abs(x))' }} AS deviation
    FROM baseline_values
    {{ by_keys }}
{% endcall %},
{% call engine.indexed('delicate') %}
    SELECT {{ keys }}CASE WHEN {{ engine.is_finite('mean') }} THEN mean ELSE 0 END AS origin,
        CASE WHEN {{ size }} < 1e-100 THEN {{ (2.0 ** -540) | literal }} WHEN {{ size }} <= 1e100 OR rows < 2 THEN 1 ELSE {{ (2.0 ** 540) | literal }} END AS unit
    FROM first_moments
    {% if engine.has_deviation %}
    WHERE {{ size }} NOT BETWEEN 1e-100 AND 1e100 OR deviation BETWEEN 1e-300 AND abs(mean) / 1e4
    {% endif %}
{% endcall %},
{% call engine.indexed('second_moments') %}
    SELECT {{ keys }}min(origin) AS origin, {{ engine.mean('x') }} * min(unit) AS centre, {{ engine.deviation('x') }} * min(unit) AS spread
    FROM (
        SELECT {{ keys_of('delicate') }}origin, unit, x / unit - origin / unit AS x
        FROM {{ joined('baseline_values', 'delicate') }}{{ engine.once }}
    ) AS shifted_values
    {{ by_keys }}
{% endcall %},
moments AS (
    SELECT {{ keys_of('first_moments') }}rows, coalesce(second_moments.origin, mean) AS origin,
        {{ centre }} AS centre, {{ centre }} AS lower, {{ centre }} AS upper, false AS noted,
        CASE WHEN {{ is_noise('second_moments.spread', 'second_moments.origin') }} THEN 0 ELSE coalesce(second_moments.spread, deviation) END AS spread
    FROM {{ joined('first_moments', 'second_moments', 'LEFT') }}
),
