"""What is rounding and not data, as a share of a centre. The SQL templates use the same two."""

NO_SPREAD = 2.0**-50  # A spread up to this counts as 0.
SAME_VALUE = 2.0**-48  # A value this near a constant is that constant.
