"""What to build: a profile sets the widths, and the schemes choose the rings and firmware."""

from dataclasses import dataclass

from pqcore.config import EngineConfig
from pqcore.schemes import DEFAULT_FAMILIES, FAMILY_RINGS


@dataclass(frozen=True, kw_only=True)
class Profile:
    cpu: str  # a VexRiscv variant, as LiteX names it
    butterflies: int
    sponges: int
    multipliers: int
    slots: int
    memory_bytes: int


PROFILES = {
    "compact": Profile(
        cpu="lite", butterflies=8, sponges=1, multipliers=1, slots=128, memory_bytes=16384
    ),
    "fast": Profile(
        cpu="standard", butterflies=16, sponges=3, multipliers=2, slots=256, memory_bytes=32768
    ),
}
DEFAULT_PROFILE = "fast"


@dataclass(frozen=True)
class Build:
    """A profile and scheme families. The order and repeats of `schemes` make no difference."""

    profile: str = DEFAULT_PROFILE
    schemes: tuple[str, ...] = DEFAULT_FAMILIES

    def __post_init__(self) -> None:
        if self.profile not in PROFILES:
            raise ValueError(f"unknown profile {self.profile!r}: choose from {', '.join(PROFILES)}")
        choices = ", ".join(FAMILY_RINGS)
        if not self.schemes:
            raise ValueError(f"a build needs at least one scheme family: choose from {choices}")
        for family in self.schemes:
            if family not in FAMILY_RINGS:
                raise ValueError(f"unknown scheme family {family!r}: choose from {choices}")
        ordered = tuple(family for family in FAMILY_RINGS if family in self.schemes)
        object.__setattr__(self, "schemes", ordered)

    def __str__(self) -> str:
        return " ".join((self.profile, *self.schemes))

    @classmethod
    def parse(cls, text: str) -> "Build":
        """The inverse of `str`."""
        profile, *schemes = text.split(" ")
        return cls(profile, tuple(schemes))

    @property
    def cpu(self) -> str:
        return PROFILES[self.profile].cpu

    @property
    def config(self) -> EngineConfig:
        profile = PROFILES[self.profile]
        return EngineConfig(
            rings=tuple(dict.fromkeys(FAMILY_RINGS[family] for family in self.schemes)),
            butterflies=profile.butterflies,
            sponges=profile.sponges,
            multipliers=profile.multipliers,
            slots=profile.slots,
            memory_bytes=profile.memory_bytes,
        )
