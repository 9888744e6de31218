"""What is rounding and not data, as a share of a centre. The SQL templates use the same two."""

NO_SPREAD = 2.0**-50  # A spread up to this counts as 0.
SAME_VALUE = 2.0**-48  # A value this near a constant is that constant.

LARGE = 1e100  # Squares of values beyond this or its inverse may leave a double's range,
SAFE_UNIT = 2.0**540  # so they are measured in this unit or its inverse, which rounds nothing.
