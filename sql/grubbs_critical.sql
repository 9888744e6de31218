CASE
    WHEN NOT (alpha > 0 AND alpha < 1) THEN error('alpha must be between 0 and 1, but it is ' || alpha || '.')
    WHEN direction NOT IN ('both', 'low', 'high')
        THEN error({{ ('direction must be ' ~ scalar.parameters[2].allowed ~ ', but it is ') | literal }} || direction || '.')
    WHEN n >= 3 AND alpha IS NOT NULL
        THEN {{ engine.compute('grubbs_critical', {}, "[n::DOUBLE, alpha::DOUBLE * if(direction = 'both', 1, 2)]") }}[1]
END
