{# What `scale` multiplies each column's differences by, for a call without groups. #}
{% include 'plots/points.sql' %}
scales AS (SELECT {{ each('w#', m) }} FROM weights)
SELECT * FROM scales
