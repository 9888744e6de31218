{% extends 'columns/frame.sql' %}
{# `steps` holds every step's value, then their statistics, then their critical values. #}
{% set step = 'list_position(steps[:len(steps) // 3], x)' %}
{% set extras = {
    'outlier_critical': 'coalesce(steps[len(steps) // 3 * 2 + ' ~ step ~ '], cut)',
    'outlier_statistic': 'steps[len(steps) // 3 + ' ~ step ~ ']',
} %}

{% block fits %}
tests AS MATERIALIZED (
    SELECT {{ keys }}count(*) AS rows, {{ engine.compute('esd', test, 'coalesce(list(x), [])') }} AS test
    FROM baseline_values
    {{ by_keys }}
),
fits AS (
    SELECT {{ keys }}rows, test[1] AS origin, test[2] AS centre, centre AS lower, centre AS upper, test[3] AS spread,
        test[4] AS cut, test[5] AS inner_low, test[6] AS inner_high, test[7] > 0 AS noted, test[8:] AS steps,
        if(rows > 2, {{ engine.infinity }}, NULL) AS highest
    FROM tests
),
{% endblock %}

{% block details %}steps, {% endblock %}
{% block safe_bounds %}{% endblock %}
{% block is_flagged %}(x <= inner_low OR x >= inner_high){% endblock %}
{% block breaks_constant %}{{ self.is_flagged() }}{% endblock %}
