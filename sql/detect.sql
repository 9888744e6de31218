{% extends 'frame/frame.sql' %}
{% set extras = {'outlier_problem': 'label'} %}

{% block inputs %}
{% include 'dialects/' ~ engine.python_steps ~ '/whole_table.sql' %},
{% endblock %}

{% block scores %}
scores AS (SELECT *, 0 AS baseline_rows FROM table_findings),
{% endblock %}
