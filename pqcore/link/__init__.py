"""The host link: checked frames to and from a mailbox, and raw UARTBone, on one byte stream."""
