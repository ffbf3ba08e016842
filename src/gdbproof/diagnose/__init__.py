"""Why something failed: known causes as data, and the commands that find them."""
