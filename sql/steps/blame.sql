{# Blames the column that is farthest from the median of a flagged row's neighbours, and words the reason. #}
{% set metric, weighted = call.metric, call.scale != 'none' %}
{% set weight = ' * w#' if weighted else '' %}
{% call engine.stored('expectations', 'Each row beside what its neighbours hold.') %}
    SELECT verdicts.*, {{ each('w#, constant#, ', m, '') if weighted }}
    {%- if metric == 'haversine' %}

        degrees(atan2(median3, sqrt(median1 * median1 + median2 * median2))) AS normal1,
        degrees(atan2(median2, median1)) + CASE WHEN x2 > 180 AND median2 < 0 THEN 360 ELSE 0 END AS normal2
    {%- elif metric == 'cosine' %}

        {# The neighbours give a direction, and the row its own length. #}
        {{ each('median#' ~ (' / nullif(w#, 0)' if weighted else '') ~ ' AS direction#', m) }},
        sqrt({{ each('power(CASE WHEN ' ~ engine.is_finite('x#') ~ ' THEN x#' ~ weight ~ ' ELSE 0 END, 2)', m, ' + ') }}) AS length
    {%- else %}{{ each('median# AS normal#', m) }}{% endif %} FROM verdicts LEFT JOIN medians USING (row_id)
    {%- if weighted %} LEFT JOIN weights ON {{ engine.same_group('verdicts', 'weights', g) }}{% endif %}{{ ' WHERE is_outlier' if not call.all_rows }}
{% endcall %}
{% set normal = 'direction# * length' if metric == 'cosine' else 'normal#' %}
{% set gaps = several('abs(x# - ' ~ normal ~ ')' ~ weight, m) if metric != 'haversine' else [
    'abs(x1 - normal1)', 'abs(x2 - normal2 - 360 * round((x2 - normal2) / 360)) * cos(radians(x1))'] %}
{% call engine.step('gaps', 'How far off each value is.') %}
    SELECT *{% for gap in gaps %}{% set x = 'x' ~ loop.index %},{{ ' ' if loop.first else '\n        ' }}CASE WHEN {{ engine.is_infinite(x) }} THEN {{ engine.infinity }} {{ 'WHEN novel = ' ~ loop.index ~ ' THEN 0 ' if has_novel }}WHEN {{ engine.is_missing(x) }} OR {{ normal | replace('#', loop.index) }} IS NULL THEN -1 ELSE {{ gap }} END AS gap{{ loop.index }}{% endfor %} FROM expectations{{ engine.once }}
{% endcall %}
{% set expected = engine.pick('blame', several(normal, m)) %}
{% call engine.stored('blamed', 'The farthest is blamed.') %}
    SELECT *, {{ engine.pick('blame', several('x#', m)) }} AS value, {{ 'CASE WHEN blame = novel THEN ' ~ engine.pick('blame', several('constant#', m)) ~ ' ELSE ' ~ expected ~ ' END' if has_novel else expected }} AS expected
        {{- ', ' ~ engine.pick('blame', call.columns | each_of(engine.type_of)) ~ ' AS type' if namespace }}
    FROM (SELECT *, CASE {{ engine.greatest(several('gap#', m) + [0]) }} {{ each('WHEN gap# THEN #', m, ' ') }} END AS blame FROM gaps{{ engine.once }}) AS widest_gaps
{% endcall %}
{% set shown = engine.shown if namespace else engine.rounded %}
{% set fields = dict(name=pieces.blamed_name, value='value_text', expected='expected_text', score='score_text',
    detail='detail', others='baseline_rows' if reference else '(baseline_rows - 1)') %}
{% call engine.step('worded', 'A stored value has ten digits, and the others about four.') %}
    SELECT *, CASE WHEN is_outlier AND {{ engine.is_finite('value') }} THEN {{ shown('value', engine.least(['abs(value) / 1e6', 'coalesce(abs(value - expected), 1e9)'])) }} END AS value_text,
        CASE WHEN is_outlier AND {{ engine.is_finite('value') }} THEN {{ shown('expected', 'value - expected') }} END AS expected_text,
        CASE WHEN is_outlier AND {{ engine.is_finite('score') }} THEN {{ engine.rounded('score', 'score') }} ELSE 'Infinity' END AS score_text FROM blamed
{% endcall %}
{% set reason -%}
CASE WHEN {{ engine.is_infinite('value') }} THEN {{ wording.INFINITE | sentence(name=pieces.blamed_name, value=engine.infinity_shown('value')) }}
            {% if has_novel %}
            WHEN blame = novel THEN {{ wording.NOVEL | sentence(**fields) }}
            {% endif %}
            ELSE CASE WHEN value <> expected THEN {{ (wording.UNEXPECTED ~ '; ') | sentence(**fields) }} ELSE '' END
                || {{ call.evidence | sentence(**fields) }} END
{%- endset %}
{% set no_number = 'CAST(NULL AS ' ~ engine.double ~ ')' %}
{{ pieces.findings('worded', 'expected', no_number, no_number, reason, skip_reason, extras | default([])) -}}
