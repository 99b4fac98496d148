"""Each of lnrc's estimates beside its plainest rival, over sizes, class shares and noise."""
