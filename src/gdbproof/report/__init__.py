"""Results made readable: terminal, plain text, JSON, JUnit, HTML, and the matrix of several runs."""
