{# About every step-th point, to choose a picture's axes by. #}
{% include 'plots/points.sql' %}

SELECT {{ each('x#', m) }} FROM (SELECT *, row_number() OVER () AS place FROM points) AS counted_points WHERE (place - 1) % {{ step }} = 0
