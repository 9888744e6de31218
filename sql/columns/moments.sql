{# moments(keys.., rows, origin, centre, lower, upper, spread, highest, noted): the mean and sample deviation.

   One pass is exact enough unless the spread is tiny beside the mean, or squares would overflow. Only
   such groups are measured again, from an origin and in a unit of their own; with none, that join is free. #}
first_moments AS MATERIALIZED (
    SELECT {{ keys }}count(*) AS rows, min(x) AS smallest, max(x) AS largest,
        favg(x) AS mean, stddev_samp(CASE WHEN x BETWEEN -1e140 AND 1e140 THEN x END) AS deviation
    FROM baseline_values
    {{ by_keys }}
),
delicate AS (
    SELECT {{ keys }}if(isfinite(mean), mean, 0) AS origin, pow(2, floor(log2(largest / 2 - smallest / 2 + 1e-308))) AS unit
    FROM first_moments
    WHERE smallest < largest AND (deviation < abs(mean) / 1e4 + 1e-140 OR smallest < -1e140 OR largest > 1e140)
),
second_moments AS (
    SELECT {{ keys_of('delicate') }}min(origin) AS origin,
        favg(x / unit - origin / unit) * min(unit) AS centre, stddev_samp(x / unit - origin / unit) * min(unit) AS deviation
    FROM baseline_values {{ join('baseline_values', 'delicate') }}
    GROUP BY ALL
),
moments AS (
    SELECT {{ keys_of('first_moments') }}rows, coalesce(second_moments.origin, if(smallest = largest, smallest, mean)) AS origin,
        coalesce(second_moments.centre, 0) AS centre, coalesce(second_moments.centre, 0) AS lower, lower AS upper,
        coalesce(second_moments.deviation, if(smallest < largest, first_moments.deviation, 0)) AS measured_spread,
        if({{ is_noise('measured_spread', 'smallest') }}, 0, measured_spread) AS spread,
        (rows - 1) / sqrt(rows) AS highest, false AS noted
    FROM first_moments {{ join('first_moments', 'second_moments', 'LEFT') }}
),
