"""Estimating which labels are wrong with no network: noise scores, flip rates, the label model."""
