"""The engine as LiteX peripherals, and the SoC around it."""
