CASE
    WHEN NOT (alpha > 0 AND alpha < 1) THEN error('alpha must be between 0 and 1, but it is ' || alpha || '.')
    WHEN direction NOT IN ('both', 'low', 'high')
        THEN error({{ ('direction must be ' ~ scalar.parameters[2].allowed ~ ', but it is ') | literal }} || direction || '.')
    WHEN n >= 3 AND alpha IS NOT NULL
        THEN _sql_outliers_grubbs_critical(n::BIGINT, alpha::DOUBLE, direction::VARCHAR)
END
