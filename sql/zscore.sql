{% extends 'columns/frame.sql' %}

{% block fits %}
{% include 'columns/moments.sql' %}

fits AS (SELECT *, {{ threshold | literal }} AS cut, (rows - 1) / sqrt(nullif(rows, 0)) AS highest FROM moments),
{% endblock %}
