{# Streams every group's points to a kernel. #}
{% set weighted, keys = scale != 'none', several('g#', g) %}
{% set values = ['batch'] * (g > 0) + ['role'] * (weighted or reference is not none) + several('x#', m) %}
{% if g %}
{{ engine.batches('points', keys) }},
{% endif %}
kernel_rows AS (
    SELECT {{ 'batch, ' if g }}{{ 'is_source' if reference else row_roles.SOURCE }}::TINYINT AS role, {{ each('x#', m) }} FROM {{ engine.in_batches('points', keys) }}
    {% if weighted %}
    UNION ALL
    SELECT {{ 'batch, ' if g }}{{ row_roles.WEIGHTS }}::TINYINT, {{ each('w#', m) }} FROM {{ engine.in_batches('weights', keys) }}
    {% endif %}
),
scores AS MATERIALIZED (
    SELECT {{ groups }}found.*
    FROM (
        SELECT unnest(_sql_outliers_spooled_kernel(struct_pack(
            folder := {{ spooling.folder }},
            method := {{ method | literal }},
            options := {{ options | json | literal }},
            types := {{ pieces.row_type }},
            threads := current_setting('threads'),
            spooled := {{ engine.spooled('struct_pack(' ~ values | join(', ') ~ ')', 'kernel_rows') }}
        )), max_depth := 2)
    ) AS found{{ ' JOIN batches ON batch = row_id' if g }}
),
