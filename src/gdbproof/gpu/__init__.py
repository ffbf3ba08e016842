"""A machine's AMD GPUs: what the driver says of them, which to use, and how a container gets them."""
