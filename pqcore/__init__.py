"""A programmable post-quantum cryptography coprocessor."""
