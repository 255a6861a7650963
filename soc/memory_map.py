"""Where things are on the SoC's bus. The host reads this too, so it does not import LiteX."""

ROM_BASE = 0x0000_0000
ROM_BYTES = 32 * 1024
RAM_BASE = 0x1000_0000
RAM_BYTES = 16 * 1024
PQCORE_BASE = 0x8000_0000  # the engine's window, at the start of VexRiscv's uncached half
CSR_BASE = 0xF000_0000
CSR_BANK_BYTES = 0x800
RESET_CSR = CSR_BASE  # bit 0 resets the SoC; bit 1 holds the CPU in reset
IDENTIFIER_BASE = CSR_BASE + CSR_BANK_BYTES  # a character in each word, and then a zero
IDENTIFIER_WORDS = 256

# RAM starts with the console: a word that counts the bytes written, then a ring of the latest.
CONSOLE_BASE = RAM_BASE
CONSOLE_BYTES = 256
