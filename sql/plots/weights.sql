{# What `scale` multiplies each column's differences by, for a call without groups. #}
{% import 'frame/pieces.sql' as pieces with context %}
{% set numbered = not engine.reads_twice %}
WITH
{% include 'frame/points.sql' %}
scales AS (SELECT {{ each('w#', m) }} FROM weights)
SELECT * FROM scales
