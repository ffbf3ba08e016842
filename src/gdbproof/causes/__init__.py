"""Known causes of failure, and finding them in a log."""
