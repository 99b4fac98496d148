"""From pairs to the arrays that a run trains on: checks, splits and label flips. See `loading`."""
