{# The neighbour methods as SQL. A method fills `measures` with steps that end in
   measures(row_id, score, detail). What it expects is the median of the `rows_that_explain` nearest rows. #}
{% extends 'frame/frame.sql' %}
{% import 'frame/pieces.sql' as pieces with context %}
{% import 'neighbours/metrics.sql' as metrics with context %}

{% block scores %}
{% if uses_kernel %}
{{ super() }}
{%- else %}
{% include 'neighbours/layers.sql' %}
{% block measures %}{% endblock %}
scores AS (
    SELECT {{ groups }}row_id, {{ 'is_source::INTEGER' if reference else 1 }} AS tally, baseline_rows, detail,
        if({{ each('isinf(x#)', m, ' OR ') }}, {{ engine.infinity }}, score) AS score, [{{ each('x#', m) }}] AS point,
        NULL::BIGINT AS blame, NULL::DOUBLE AS expected,
        CASE
            WHEN score IS NOT NULL OR {{ each('isinf(x#)', m, ' OR ') }} THEN NULL
            WHEN {{ each('isnan(x#)', m, ' AND ') }} THEN {{ all_missing | literal }}
            WHEN baseline_rows IS NULL THEN {{ placeless | literal }}
            WHEN baseline_rows = 0 THEN {{ no_reference | literal }}
            ELSE {{ too_few | sentence(rows="baseline_rows, if(baseline_rows = 1, ' row', ' rows')") }}
        END AS reason
    FROM points LEFT JOIN queries USING (row_id) LEFT JOIN measures USING (row_id)
),
{% endif %}
{% endblock %}

{% block explained %}
flagged_queries AS MATERIALIZED (SELECT * FROM queries WHERE row_id IN (SELECT row_id FROM verdicts WHERE is_outlier)),
{% block seekers %}
seekers AS (SELECT * FROM flagged_queries),
{% endblock %}
{# Two streaming passes, where ranking the pairs would have to hold them all. #}
radii AS MATERIALIZED (
    SELECT seekers.*, radius
    FROM seekers JOIN (
        SELECT queries.row_id, min({{ metrics.between }}, {{ rows_that_explain }})[-1] AS radius
        FROM seekers AS queries {% block to_baseline %}JOIN baseline USING (layer){% endblock %}

        WHERE baseline.row_id <> queries.row_id
        GROUP BY queries.row_id
    ) USING (row_id)
),
centres AS (
    SELECT queries.row_id, [{{ each('median(baseline.c#)', axes) }}] AS centre
    FROM radii AS queries {{ self.to_baseline() }}
    WHERE baseline.row_id <> queries.row_id AND {{ metrics.between }} <= radius
    GROUP BY queries.row_id
),
expectations AS (
    SELECT row_id, point, score, detail, baseline_rows,
    {% if metric == 'haversine' %}
        [1, cos(radians(if(isfinite(point[1]), point[1], 0)))] AS gap_weights,
        [
            degrees(atan2(centre[3], sqrt(centre[1] ** 2 + centre[2] ** 2))),
            degrees(atan2(centre[2], centre[1])) + if(point[2] > 180 AND centre[2] < 0, 360, 0)
        ] AS normal_point
    {% else %}
        {{ ([1] * m) | literal if scale == 'none' else '[' ~ each('w#', m) ~ ']' }} AS gap_weights,
        {% if metric == 'cosine' %}
        sqrt(list_sum(list_transform(point, lambda x, i: if(isnan(x), 0, x * gap_weights[i]) ** 2))) AS length,
        list_transform(centre, lambda x, i: x * length / nullif(gap_weights[i], 0)) AS normal_point
        {% else %}
        centre AS normal_point
        {% endif %}
    {% endif %}
    FROM verdicts
    LEFT JOIN centres USING (row_id)
    {% if scale != 'none' %}
    LEFT JOIN weights ON {{ engine.same_group('verdicts', 'weights', g) }}
    {% endif %}
    WHERE is_outlier AND reason IS NULL
),
{% set gap = 'abs(x - normal_point[i])' %}
blamed AS (
    SELECT *, list_position(gaps, coalesce(list_max(gaps), -1)) AS blame, point[blame] AS value, normal_point[blame] AS expected
    FROM (
        SELECT *, list_transform(point, lambda x, i: if(isinf(x), {{ engine.infinity }}, nullif(
            {{ 'abs(180 - (' ~ gap ~ ' + 180) % 360)' if metric == 'haversine' else gap }} * gap_weights[i], {{ engine.missing }}
        ))) AS gaps
        FROM expectations
    )
),
{% set fields = dict(
    name=pieces.blamed_name, value='value_text', expected=engine.shown('expected', 'abs(value - expected)', 'type'),
    score=engine.rounded('score', 'score'), detail='detail', others='baseline_rows' if reference else 'baseline_rows - 1') %}
reasons AS (
    SELECT row_id, blame, expected, {{ pieces.value_shown('value') }} AS value_text, CASE
        WHEN isinf(value) THEN {{ wording.INFINITE | sentence(**fields) }}
        ELSE concat_ws('; ', if(value <> expected, {{ wording.UNEXPECTED | sentence(**fields) }}, NULL), {{ evidence | sentence(**fields) }})
    END AS reason
    FROM (SELECT *, {{ pieces.blamed_type }} AS type FROM blamed)
),
explained AS (
    SELECT verdicts.* REPLACE (
        coalesce(verdicts.blame, reasons.blame) AS blame,
        coalesce(verdicts.expected, reasons.expected) AS expected,
        coalesce(verdicts.reason, reasons.reason) AS reason
    )
    FROM verdicts LEFT JOIN reasons USING (row_id)
),
{% endblock %}
