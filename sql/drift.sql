{% import 'frame/pieces.sql' as pieces with context %}
WITH
{% include 'dialects/' ~ engine.python_steps ~ '/whole_table.sql' %}

SELECT batch, name AS column_name, label AS measure, score AS value, low, high, verdict, reason
FROM table_findings
ORDER BY row_id ASC
