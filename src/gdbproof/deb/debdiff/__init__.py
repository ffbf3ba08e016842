"""The change to Debian's own gdb source package that turns AMD GPU support on, and its proof."""
