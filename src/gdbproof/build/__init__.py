"""From a recipe to an artifact: a plan, a toolchain image, a kept build tree, a tarball."""
