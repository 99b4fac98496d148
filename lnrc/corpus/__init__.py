"""The arrays that a run trains on, and what is done to them: copies, groups, votes and flips."""
