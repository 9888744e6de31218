{% extends 'steps/range_scores.sql' %}

{% block fits %}
{% include 'steps/moments.sql' %}
{% set step = engine.step if is_windowed else engine.stored %}
{% call step('fits', 'A spread that is only rounding counts as 0. No z-score can pass `highest`.') %}
    SELECT *, centre AS lower, centre AS upper, {{ call.threshold | literal }} AS cut, false AS noted,
        CASE WHEN {{ is_noise('deviation', 'origin + centre') }} THEN 0 ELSE deviation END AS spread,
        (rows - 1) / sqrt(nullif(rows, 0)) AS highest
    FROM moments
{% endcall %}
{% endblock %}
