"""What to build: a profile sets the widths, and the schemes choose the units and firmware."""

from dataclasses import dataclass, fields, replace
from functools import cached_property

from pqcore.config import EngineConfig
from pqcore.schemes import DEFAULT_FAMILIES, FAMILY_RINGS


@dataclass(frozen=True, kw_only=True)
class Profile:
    cpu: str  # a VexRiscv variant, as LiteX names it
    butterflies: int
    sponges: int
    multipliers: int
    schoolbook_lanes: int
    matrix_lanes: int
    slots: int
    memory_bytes: int
    masking: int = 1  # whether FrodoKEM's decapsulation masks S


PROFILES = {
    "compact": Profile(
        cpu="lite",
        butterflies=8,
        sponges=1,
        multipliers=1,
        schoolbook_lanes=128,
        matrix_lanes=32,
        slots=128,
        memory_bytes=16384,
    ),
    "fast": Profile(
        cpu="standard",
        butterflies=16,
        sponges=3,
        multipliers=2,
        schoolbook_lanes=512,
        matrix_lanes=96,
        slots=256,
        memory_bytes=32768,
    ),
}
DEFAULT_PROFILE = "fast"
SETTINGS = tuple(
    field.name for field in fields(Profile) if field.name not in ("cpu", "slots", "memory_bytes")
)


@dataclass(frozen=True, kw_only=True)
class Needs:
    """What a family asks of an engine. A build takes the most that any of its families asks."""

    sponges: int = 4  # that it can keep busy
    slots: int = 256  # that it can use
    memory_bytes: int = 0  # at least
    workspace_bytes: int = EngineConfig.workspace_bytes


# FrodoKEM-1344's key and ciphertext all but fill a 64 KB mailbox, which must lie in one page.
_FRODO = Needs(slots=128, memory_bytes=1 << 17, workspace_bytes=1 << 16)
_NEEDS = {
    "saber": Needs(sponges=1, slots=32, memory_bytes=1 << 15, workspace_bytes=11 << 10),
    "frodokem": _FRODO,
    "frodokem-trivium": replace(_FRODO, sponges=1),
}


@dataclass(frozen=True)
class Build:
    """A profile and scheme families. The order and repeats of `schemes` make no difference.

    `profile` may carry changes to its SETTINGS, as in "fast,schoolbook_lanes=256". They move to
    `settings`, and leave the bare name.
    """

    profile: str = DEFAULT_PROFILE
    schemes: tuple[str, ...] = DEFAULT_FAMILIES
    settings: tuple[tuple[str, int], ...] = ()

    def __post_init__(self) -> None:
        name, *changes = self.profile.replace(" ", "").split(",")
        if name not in PROFILES:
            raise ValueError(f"unknown profile {name!r}: choose from {', '.join(PROFILES)}")
        choices = ", ".join(FAMILY_RINGS)
        if not self.schemes:
            raise ValueError(f"a build needs at least one scheme family: choose from {choices}")
        for family in self.schemes:
            if family not in FAMILY_RINGS:
                raise ValueError(f"unknown scheme family {family!r}: choose from {choices}")
        settings = dict(self.settings) | dict(map(_parse_setting, changes))
        object.__setattr__(self, "profile", name)
        object.__setattr__(self, "settings", tuple(sorted(settings.items())))
        object.__setattr__(self, "schemes", tuple(f for f in FAMILY_RINGS if f in self.schemes))
        _ = self.config  # refuses settings that cannot be built

    def __str__(self) -> str:
        profile = ",".join([self.profile, *(f"{name}={value}" for name, value in self.settings)])
        return " ".join((profile, *self.schemes))

    @classmethod
    def parse(cls, text: str) -> "Build":
        """The inverse of `str`."""
        profile, *schemes = text.split(" ")
        return cls(profile, tuple(schemes))

    @property
    def cpu(self) -> str:
        return PROFILES[self.profile].cpu

    @property
    def masking(self) -> bool:
        return bool(dict(self.settings).get("masking", PROFILES[self.profile].masking))

    @cached_property
    def config(self) -> EngineConfig:
        profile, settings = PROFILES[self.profile], dict(self.settings)
        needs = [_NEEDS.get(family, Needs()) for family in self.schemes]
        sizes = {name: settings.get(name, getattr(profile, name)) for name in SETTINGS}
        del sizes["masking"]
        if "sponges" not in settings:
            sizes["sponges"] = min(profile.sponges, max(need.sponges for need in needs))
        return EngineConfig(
            rings=tuple(dict.fromkeys(FAMILY_RINGS[family] for family in self.schemes)),
            trivium="frodokem-trivium" in self.schemes,
            slots=min(profile.slots, max(need.slots for need in needs)),
            memory_bytes=max(profile.memory_bytes, *(need.memory_bytes for need in needs)),
            workspace_bytes=max(need.workspace_bytes for need in needs),
            **sizes,
        )


def _parse_setting(text: str) -> tuple[str, int]:
    name, _, value = text.partition("=")
    if name not in SETTINGS:
        raise ValueError(f"unknown setting {name!r}: choose from {', '.join(SETTINGS)}")
    if not value.isdecimal():
        raise ValueError(f"the setting {name} needs a whole number, as in {name}=1, not {value!r}")
    return name, int(value)
