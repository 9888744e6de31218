{% import 'frame/pieces.sql' as pieces with context %}
WITH
{% include 'dialects/' ~ engine.python_steps ~ '/whole_table.sql' %}

SELECT name AS column_name, label AS role, reason FROM table_findings ORDER BY row_id ASC
