{% with call = none %}
{% import 'steps/metrics.sql' as metrics with context %}
{% set a, b = 'a::DOUBLE[]', 'b::DOUBLE[]' %}
{% macro gaps(first, second, term) -%}
list_transform(list_zip({{ first }}, {{ second }}), lambda pair: {{ term | replace('#', '(pair[1] - pair[2])') }})
{%- endmacro %}
{% macro direction(point) -%}
list_transform({{ point }}, lambda x: x / sqrt(list_dot_product({{ point }}, {{ point }})))
{%- endmacro %}
{% macro place(point) -%}
[{% for axis in (1, 2, 3) %}{{ metrics.on_sphere('(' ~ point ~ ')[1]', '(' ~ point ~ ')[2]', axis) }}{{ ', ' if not loop.last }}{% endfor %}]
{%- endmacro %}
nullif(CASE
    WHEN len({{ a }}) <> len({{ b }})
        THEN error('point_distance needs two lists of one length, but got ' || len({{ a }}) || ' and ' || len({{ b }}) || '.')
    WHEN a IS NULL OR b IS NULL OR list_count({{ a }}) + list_count({{ b }}) < 2 * len({{ a }}) THEN NULL
    WHEN metric = 'euclidean' THEN {{ metrics.from_squares('list_sum(' ~ gaps(a, b, '# * #') ~ ')', 'euclidean') }}
    WHEN metric = 'manhattan' THEN list_sum({{ gaps(a, b, 'abs#') }})
    WHEN metric = 'chebyshev' THEN list_max({{ gaps(a, b, 'abs#') }})
    WHEN metric = 'cosine'
        THEN {{ metrics.from_squares('list_sum(' ~ gaps(direction(a), direction(b), '# * #') ~ ')', 'cosine') }}
    WHEN metric = 'haversine' THEN CASE
        WHEN NOT isfinite(list_sum({{ a }}) + list_sum({{ b }})) THEN NULL
        WHEN len({{ a }}) <> 2 OR abs(({{ a }})[1]) > 90 OR abs(({{ b }})[1]) > 90
            THEN error('haversine takes [latitude, longitude] in degrees, but got ' || {{ a }}::VARCHAR || ' and ' || {{ b }}::VARCHAR || '.')
        ELSE {{ metrics.from_squares('list_sum(' ~ gaps(place(a), place(b), '# * #') ~ ')', 'haversine') }}
    END
    ELSE error({{ ('metric must be ' ~ scalar.parameters[2].allowed ~ ', but it is ') | literal }} || coalesce(metric, 'NULL') || '.')
END, {{ engine.missing }})
{% endwith %}
