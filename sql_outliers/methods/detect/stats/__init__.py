"""The statistics behind the checks: arrays in, arrays out."""
