{# About every step-th point, to choose a picture's axes by. #}
{% include 'plots/points.sql' %}
counted_points AS (SELECT *, row_number() OVER () AS place FROM points)
SELECT {{ each('x#', m) }} FROM counted_points WHERE (place - 1) % {{ step }} = 0
