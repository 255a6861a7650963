"""What the engine shows a simulator of each command's progress. Unconnected, it costs nothing."""

from amaranth.lib import data

from ..commands import COMMAND

MOST_UNITS = 12  # so that a trace fills two 64-bit words

# For one unit in one cycle: four pulses, each in the order of its commands.
UNIT_EVENTS = data.StructLayout({"queued": 1, "started": 1, "dropped": 1, "retired": 1})

# `command` is the one being queued.
TRACE = data.StructLayout({"command": COMMAND, "units": data.ArrayLayout(UNIT_EVENTS, MOST_UNITS)})
