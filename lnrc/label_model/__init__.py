"""Estimating which labels are wrong without a network: signals, flip rates and posteriors."""
