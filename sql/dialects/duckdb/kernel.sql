{# Hands each group's points to a kernel, which answers with the columns of `scores`. #}
batches AS (
    SELECT {{ groups }}list(struct_pack({{ 'row_id, ' if numbered }}{{ 'is_source, ' if reference }}{{ each('x#', m) }})) AS points
    FROM points
    {{ by_group }}
),
scores AS (
    SELECT {{ each('batches.g#, ', g, '') }}unnest(_sql_outliers_{{ 'ranking_' if kernel_ranks }}kernel(struct_pack(
        method := {{ method | literal }},
        options := {{ options | json | literal }},
        types := {{ pieces.row_type }},
        threads := current_setting('threads'),
        points := points,
        weights := {{ 'NULL::DOUBLE[]' if scale == 'none' else engine.array(several('coalesce(w#, 1)::DOUBLE', m)) }}
    )), max_depth := 2)
    FROM batches
    {% if scale != 'none' %}
    LEFT JOIN weights ON {{ engine.same_group('batches', 'weights', g) }}
    {% endif %}
    WHERE points IS NOT NULL
),
