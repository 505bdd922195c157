"""What is drawn, as plain typed data: no I/O and no OpenGL."""
