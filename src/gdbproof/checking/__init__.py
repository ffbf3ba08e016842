"""Choosing the checks in checks/ and running them under pytest. Only `plugin` runs inside pytest."""
