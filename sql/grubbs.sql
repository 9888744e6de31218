{% extends 'columns/frame.sql' %}
{% set extras = {'outlier_critical': 'cut'} %}

{% block fits %}
{% include 'columns/moments.sql' %}

fits AS (
    SELECT * REPLACE (if(rows > 2, {{ engine.infinity }}, NULL) AS highest),
        {{ engine.compute('grubbs_critical', {}, '[rows, ' ~ two_sided_alpha | literal ~ ']') }}[1] AS cut
    FROM moments
),
{% endblock %}
