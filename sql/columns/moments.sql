{# moments(keys.., rows, origin, centre, lower, upper, spread, highest, noted): the mean and sample deviation.

   One pass is exact enough unless the spread is tiny beside the mean, or squares overflow or underflow.
   Only such groups are measured again, from their mean and in a safe unit; with none, that join is free. #}
first_moments AS MATERIALIZED (
    SELECT {{ keys }}count(*) AS rows, favg(x) AS mean,
        stddev_samp(CASE WHEN x BETWEEN -1e140 AND 1e140 THEN x ELSE sign(x) * 1e140 END) AS deviation
    FROM baseline_values
    {{ by_keys }}
),
delicate AS (
    SELECT {{ keys }}if(isfinite(mean), mean, 0) AS origin,
        CASE WHEN abs(mean) + deviation > 1e100 THEN {{ (2.0 ** 540) | literal }} WHEN abs(mean) + deviation < 1e-100 THEN {{ (2.0 ** -540) | literal }} ELSE 1 END AS unit
    FROM first_moments
    WHERE unit <> 1 OR deviation BETWEEN 1e-300 AND abs(mean) / 1e4
),
second_moments AS (
    SELECT {{ keys_of('delicate') }}origin, unit,
        favg(x / unit - origin / unit) * unit AS centre, stddev_samp(x / unit - origin / unit) * unit AS spread
    FROM baseline_values {{ join('baseline_values', 'delicate') }}
    GROUP BY {{ keys_of('delicate') }}origin, unit
),
moments AS (
    SELECT {{ keys_of('first_moments') }}rows, coalesce(second_moments.origin, mean) AS origin,
        coalesce(second_moments.centre, 0) AS lower, lower AS upper, lower AS centre,
        if({{ is_noise('second_moments.spread', 'second_moments.origin') }}, 0, coalesce(second_moments.spread, deviation)) AS spread,
        (rows - 1) / sqrt(rows) AS highest, false AS noted
    FROM first_moments {{ join('first_moments', 'second_moments', 'LEFT') }}
),
