"""A sweep's spec as frozen, validated data, and reading it from YAML and overrides."""
