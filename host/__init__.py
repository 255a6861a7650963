"""Talk to a pqcore device, simulated or on a board."""
