"""The Trivium stream cipher, as a small source of public matrices. Its key has only 80 bits."""
