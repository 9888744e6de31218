{% extends 'columns/frame.sql' %}

{% block fits %}
{% include 'columns/moments.sql' %}

fits AS (SELECT *, {{ threshold | literal }} AS cut FROM moments),
{% endblock %}
