"""The design-space explorer: sweeps over schemes and hardware, with cycles, area and clock."""
