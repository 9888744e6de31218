{# The one-column methods. A method fills `fits` with steps over baseline_values(keys.., x) that end in

   fits(keys.., rows, origin, centre, lower, upper, spread, cut, highest, noted)

   A value scores how many spreads it lies outside `lower` to `upper`, and is flagged above `cut`. Those
   and `centre` are measured from `origin`. `highest` is the most that one of the group's own rows could
   score, and `noted` adds the method's note to a reason. With several columns, `blame` is one of the keys. #}
{% extends 'frame/frame.sql' %}
{% import 'frame/pieces.sql' as pieces with context %}
{% set key_names = groups.split(', ')[:-1] + (['blame'] if m > 1 else []) %}
{% set keys = groups ~ ('blame, ' if m > 1 else '') %}
{% set by_keys = 'GROUP BY ' ~ key_names | join(', ') if keys else '' %}
{% set one_column = true %}
{% set low_side, high_side = direction != 'high', direction != 'low' %}
{% set minus_infinity = '-' ~ engine.infinity %}

{% macro join(left, right, kind='') -%}
{% if keys %}{{ kind }} JOIN {{ right }} ON {{ engine.same_group(left, right, g) }}{{ ' AND ' ~ left ~ '.blame = ' ~ right ~ '.blame' if m > 1 }}
{%- else %}{{ 'LEFT JOIN ' ~ right ~ ' ON true' if kind else 'CROSS JOIN ' ~ right }}{% endif %}
{%- endmacro %}
{% macro keys_of(table) %}{% for key in key_names %}{{ table }}.{{ key }}, {% endfor %}{% endmacro %}
{% macro is_noise(spread, centre) %}{{ spread }} <= {{ noise.NO_SPREAD | literal }} * abs({{ centre }}){% endmacro %}

{% block scores %}
baseline_values AS NOT MATERIALIZED (
{% for name in columns %}
    SELECT {{ groups }}{{ loop.index ~ ' AS blame, ' if m > 1 }}x{{ loop.index }} AS x FROM points
    WHERE isfinite(x{{ loop.index }}){{ ' AND NOT is_source' if reference }}{{ '\n    UNION ALL' if not loop.last }}
{% endfor %}
),
{% block fits %}{% endblock %}
{% macro limited(bound, limit, function) %}{{ bound if limit is none else function ~ '(' ~ bound ~ ', ' ~ limit | literal ~ ')' }}{% endmacro %}
baselines AS MATERIALIZED (
    SELECT *, rows > 1{{ ' AND highest > cut' if not reference }} AS can_judge,
        {# A value strictly between the safe bounds needs no score. #}
        {% block safe_bounds %}
        if(spread > 0, cut * spread * 0.999999e0, {{ 'abs(origin + centre) / 1e15' if reference else engine.infinity }}) AS reach,
        origin + (lower - reach) AS inner_low, origin + (upper + reach) AS inner_high,
        {% endblock %}
        if(can_judge, {{ limited('inner_low' if low_side else minus_infinity, min_value, 'greatest') }}, 0) AS safe_low,
        if(can_judge, {{ limited('inner_high' if high_side else engine.infinity, max_value, 'least') }}, {{ minus_infinity }}) AS safe_high
    FROM fits
),
{% if not all_rows %}
{# A >= B is "A or not B", at half the cost of OR. NaN is above every bound. #}
{% set unsafe = '((x# >= range#.safe_high) >= (x# > range#.safe_low)' ~ (' OR range#.rows IS NULL)' if keys else ')') %}
suspects AS MATERIALIZED (
    SELECT {{ 'row_number() OVER () AS row_id, ' if m > 1 }}points.*
    FROM points
    {% for name in columns %}
    {% if keys %}
    LEFT JOIN baselines AS range{{ loop.index }} ON {{ engine.same_group('points', 'range' ~ loop.index, g) }}
        {{- ' AND range%d.blame = %d' % (loop.index, loop.index) if m > 1 }}
    {% else %}
    CROSS JOIN baselines AS range1
    {% endif %}
    {% endfor %}
    WHERE {{ 'is_source AND ' if reference }}({{ each(unsafe, m, ' AND ') }}{{ each(' OR ' ~ unsafe ~ ' AND NOT isnan(x#)', m, '') if m > 1 }})
),
{% endif %}
cells AS (
    SELECT *, {{ 'unnest([' ~ each('x#', m) ~ ']) AS x, unnest([' ~ each('#', m) ~ ']) AS blame' if m > 1 else 'x1 AS x, 1 AS blame' }}
    FROM {{ 'suspects' if not all_rows else 'points WHERE is_source' if reference else 'points' }}
),
measured AS MATERIALIZED (
    SELECT cells.*, baselines.*{{ ' EXCLUDE (' ~ key_names | join(', ') ~ ')' if keys }},
        greatest({{ 'x - origin - upper, ' if high_side }}{{ 'lower - (x - origin), ' if low_side }}0) AS excess,
        CASE
            WHEN isnan(x) THEN NULL
            WHEN isinf(x){{ ' OR x < ' ~ min_value | literal if min_value is not none }}{{ ' OR x > ' ~ max_value | literal if max_value is not none }}
                THEN {{ engine.infinity }}
            WHEN can_judge AND spread > 0 THEN excess / spread
            WHEN can_judge THEN if({% block breaks_constant %}{{ 'excess > ' ~ noise.SAME_VALUE | literal ~ ' * abs(origin + centre)' if reference else 'false' }}{% endblock %}, {{ engine.infinity }}, 0)
        END AS score,
        isinf(score) OR (score IS NOT NULL AND {% block is_flagged %}score > cut{% endblock %}) AS is_flagged
    FROM cells {{ join('cells', 'baselines', 'LEFT' if keys) }}
    {% if m > 1 %}
    QUALIFY row_number() OVER (
        PARTITION BY row_id ORDER BY is_flagged DESC NULLS LAST, score DESC NULLS LAST, isnan(x) ASC, rows DESC NULLS LAST, cells.blame ASC
    ) = 1
    {% endif %}
),
{% set obstacle %}
CASE
            WHEN isnan(x) THEN {{ all_missing | literal }}
            {% if reference %}
            WHEN coalesce(rows, 0) = 0 THEN {{ no_reference | literal }}
            {% endif %}
            ELSE {{ too_few | sentence(rows="rows, if(rows = 1, ' row', ' rows')", highest="printf('%.2f', highest::DOUBLE)") }}
        END
{%- endset %}
scores AS (
    SELECT {{ groups }}1 AS tally, rows AS baseline_rows, score, is_flagged, x, blame, noted, cut, {% block details %}{% endblock %}origin + centre AS expected,
        {{ limited('if(can_judge, origin + (lower - cut * spread), ' ~ minus_infinity ~ ')' if low_side else minus_infinity, min_value, 'greatest') }} AS low,
        {{ limited('if(can_judge, origin + (upper + cut * spread), ' ~ engine.infinity ~ ')' if high_side else engine.infinity, max_value, 'least') }} AS high,
    {% if all_rows %}
        row_id, CASE WHEN score IS NULL THEN {{ obstacle }} END AS reason
    FROM measured
    {% else %}
        CASE WHEN row_number() OVER (PARTITION BY {{ groups }}{{ each('x#', m) }}) = 1 THEN [{{ each('x#', m) }}] END AS point
    {# Through a list, the optimiser expects few rows, and so never builds its hash table on the source. #}
    FROM (SELECT unnest(list(measured), max_depth := 2) FROM measured WHERE is_flagged)
    UNION ALL BY NAME
    SELECT * FROM (
        SELECT unnest([unjudged, source_rows - unjudged - flagged]) AS tally, unnest([NULL, 0e0]) AS score, {{ obstacle }} AS reason
        FROM (
            SELECT count(*) - count(score) AS unjudged, count(*) FILTER (is_flagged) AS flagged,
                unnest(arg_max(struct_pack(x, rows, highest), if(isnan(x), -1, coalesce(rows, 0))) FILTER (score IS NULL))
            FROM measured
        ), (SELECT count(*) AS source_rows FROM points{{ ' WHERE is_source' if reference }})
    )
    WHERE tally > 0
    {% endif %}
),
{% endblock %}

{% block flagged %}
            is_flagged
{% endblock %}

{% block explained %}
{% include 'columns/explained.sql' %}
{% endblock %}
