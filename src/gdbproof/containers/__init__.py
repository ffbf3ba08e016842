"""The images that builds and checks run in, from mmdebstrap and the Dockerfile templates."""
