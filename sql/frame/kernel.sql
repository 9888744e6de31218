{# Hands each group's points to a kernel, which answers with the columns of `scores`. #}
batches AS (
    SELECT {{ groups }}list(struct_pack({{ 'row_id, ' if numbered }}{{ 'is_source, ' if reference }}{{ each('x#', m) }})) AS points
    FROM points
    {{ by_group }}
),
scores AS (
    {% set weights = 'NULL::DOUBLE[]' if scale == 'none' else '[' ~ each('coalesce(w#, 1)::DOUBLE', m) ~ ']' %}
    SELECT {{ each('batches.g#, ', g, '') }}unnest({{ engine.call_kernel(method, options, pieces.row_type, 'points', weights) }}, max_depth := 2)
    FROM batches
    {% if scale != 'none' %}
    LEFT JOIN weights ON {{ engine.same_group('batches', 'weights', g) }}
    {% endif %}
    WHERE points IS NOT NULL
),
