"""The model behind `detect`. It is all NumPy, so a first call waits for no compiler."""
