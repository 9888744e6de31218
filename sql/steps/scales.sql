{# weights(g1.., w1.., constant1..): a column's differences are multiplied by 1 / its spread in the baseline, or by 0
   if it is that constant. core/scaling.py is the same in Python. #}
{% set winsorized = call.scale == 'winsorized' %}
{% set pulled_in = engine.greatest([engine.least(['x#', 'high#']), 'low#']) %}
{% call engine.step('baseline_values', 'The values to scale by.') %}
    SELECT {{ groups }}{{ each('CASE WHEN NOT ' ~ engine.is_missing('x#') ~ ' THEN x# END AS x#', m) }}
    FROM points WHERE {{ 'NOT is_source AND ' if reference }}NOT ({{ each(engine.is_infinite('x#'), m, ' OR ') }})
{% endcall %}
{% call engine.indexed('origins', 'Deviations are measured from near the values, so that nothing cancels.') %}
    SELECT {{ groups }}{{ each('min(x#) AS constant#, ' ~ ('min' if engine.has_deviation else 'avg') ~ '(x#) AS origin#', m) }} FROM baseline_values{{ by_group }}
{% endcall %}
{% if winsorized %}
{% set pulled = engine.greatest([1, engine.quotient('known#', 100)]) %}
{% set within = 'PARTITION BY ' ~ each('g#', g) if g else '' %}
{% call engine.indexed('limits', "Each column's ends, less its max(1, N / 100) lowest and highest values.") %}
    SELECT {{ groups }}{{ each('min' ~ engine.among('x#', 'place# > ' ~ pulled) ~ ' AS low#, max' ~ engine.among('x#', 'place# <= known# - ' ~ pulled) ~ ' AS high#', m, ',\n        ') }}
    FROM (
        SELECT *, {{ each('row_number() OVER (' ~ within ~ ' ORDER BY x# ASC NULLS LAST) AS place#, count(x#) OVER (' ~ within ~ ') AS known#', m, ',\n            ') }}
        FROM baseline_values
    ) AS sorted_values{{ by_group }}
{% endcall %}
{% endif %}
{% call engine.step('spreads', 'The standard deviations.') %}
    SELECT {{ each('baseline_values.g#, ', g, '') }}{{ each('min(constant#) AS constant#, ' ~ engine.deviation('x# - origin#') ~ ' AS deviation#', m, ',\n        ') }}{% if winsorized %},
        {{ each('min(low#) AS middle#, ' ~ engine.deviation('CASE WHEN x# IS NOT NULL AND low# < high# THEN ' ~ pulled_in ~ ' - low# END') ~ ' AS winsorized#', m, ',\n        ') }}{% endif %}

    FROM baseline_values JOIN origins ON {{ engine.same_group('baseline_values', 'origins', g) }}
    {%- if winsorized %} JOIN limits ON {{ engine.same_group('baseline_values', 'limits', g) }}{% endif %}{{ ' GROUP BY ' ~ each('baseline_values.g#', g) if g }}
{% endcall %}
{% set no_spread = rounding.NO_SPREAD | literal %}
{% call engine.stored('weights', 'A spread that is only rounding counts as none.') %}
    SELECT {{ groups }}{{ each('constant#', m) }},
        {{ each('CASE ' ~ ('WHEN winsorized# > ' ~ no_spread ~ ' * abs(middle#) THEN 1 / winsorized# ' if winsorized else '')
            ~ 'WHEN deviation# > ' ~ no_spread ~ ' * abs(constant#) THEN 1 / deviation# ELSE 0e0 END AS w#', m, ',\n        ') }}
    FROM spreads
{% endcall %}
