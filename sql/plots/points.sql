{# The start of a question about the points alone. #}
{% import 'frame/pieces.sql' as pieces with context %}
{% set numbered = not engine.reads_twice %}
WITH
{% include 'frame/points.sql' %}
