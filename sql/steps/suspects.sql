{# Rules out the values that are sure to be normal, in one scan, so that only the rest are scored. #}
{% set reach = 'CASE WHEN spread > 0 THEN cut * spread * 0.999999e0 ELSE ' ~ ('abs(origin + centre) / 1e15' if reference else engine.infinity) ~ ' END' %}
{% set safe_low = 'CASE WHEN ' ~ can_judge ~ ' THEN ' ~ at_least('origin + (lower - ' ~ reach ~ ')' if low_side else minus_infinity) ~ ' ELSE 0 END' %}
{% set safe_high = 'CASE WHEN ' ~ can_judge ~ ' THEN ' ~ at_most('origin + (upper + ' ~ reach ~ ')' if high_side else engine.infinity) ~ ' ELSE 0 END' %}
{% set step = engine.stored if m > 1 else engine.step %}
{% call step('safe_ranges', 'A value strictly between these needs no score.') %}
{% if m > 1 %}
    SELECT {{ groups }}{{ each('coalesce(max' ~ engine.among('low', 'blame = #') ~ ', 0) AS low#, coalesce(max' ~ engine.among('high', 'blame = #') ~ ', 0) AS high#', m, ',\n        ') }}
    FROM (SELECT {{ keys }}{{ safe_low }} AS low, {{ safe_high }} AS high FROM fits) AS bounds{{ by_group }}
{% else %}
    SELECT {{ groups }}{{ safe_low }} AS low1, {{ safe_high }} AS high1 FROM fits
{% endif %}
{% endcall %}
{% set unsafe = engine.is_not_between('x#', 'low#', 'high#') %}
{% call engine.step('suspects', 'The rows that may be flagged, or not be judged.') %}
    SELECT points.*
    FROM {{ 'points LEFT JOIN safe_ranges ON ' ~ engine.same_group('points', 'safe_ranges', g) if g else 'safe_ranges CROSS JOIN points' }}
    WHERE {{ 'is_source AND ' if reference }}({{ each(unsafe, m, ' AND ') }}
        {{- each('\n        OR ' ~ unsafe ~ ' AND NOT ' ~ engine.is_missing('x#'), m, '') if m > 1 }}
        {{- ' OR low1 IS NULL' if g and m > 1 }})
{% endcall %}
