"""What a row is, where an engine sends all of a call's rows in one stream. SQL casts `is_source` to the first two."""

REFERENCE, SOURCE, WEIGHTS = range(3)
