"""The pytest plugin that checks/ is written against. All of it runs inside pytest."""
