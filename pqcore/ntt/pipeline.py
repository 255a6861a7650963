"""The NTT's datapath: a stage of butterflies for each layer, a word in and out every cycle."""

from itertools import accumulate
from typing import Any

from amaranth.hdl import Module
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..arithmetic.modular import centred, delayed
from ..config import BANKS, EngineConfig
from ..ports import Wipe
from . import butterfly, general
from .plan import exchanges
from .shuffle import Commutator, Rotator
from .timer import Timer, token_layout


class TransformPipeline(wiring.Component):
    """Transforms polynomials that stream through in natural order, with coefficients in [0, q).

    A token on `i_token` announces `transform_words` words in a row on `i`; they leave likewise,
    `latencies[inverse]` cycles later. The two latencies are equal modulo BANKS. Polynomials of one
    direction and ring may follow each other at once; a change needs a pause of `gap` cycles.
    """

    i_token: data.View
    i: data.View
    o_token: data.View
    o: data.View
    wipe: Any

    def __init__(self, config: EngineConfig) -> None:
        self.config = config
        self._arithmetic = arithmetic = general if config.general_multipliers else butterfly
        plans = [
            exchanges(config.transform_layers, config.lanes, inverse=bool(i)) for i in range(2)
        ]
        self._steps = list(zip(*plans, strict=True))
        forward, inverse = (sum(step.latency for step in plan) for plan in plans)
        # Each direction passes through one rotator unchanged, and that one can hold it longer.
        lead = centred(forward - inverse, BANKS)
        self._first = Rotator(config, rotates_inverse=False, padding=max(lead, 0))
        self._last = Rotator(config, rotates_inverse=True, padding=max(-lead, 0))

        # A section is a rotator or a layer of butterflies with the exchange after it, the scalers,
        # or the last rotator.
        leads = [self._first.latencies] + [
            [arithmetic.BUTTERFLY_LATENCY] * 2
        ] * config.transform_layers
        self._sections = [
            [lead[i] + steps[i].latency for i in range(2)]
            for lead, steps in zip(leads, self._steps, strict=True)
        ] + [[arithmetic.SCALER_LATENCY] * 2, self._last.latencies]
        self._entries = [[0, *accumulate(times)] for times in zip(*self._sections, strict=True)]
        self.latencies = [entries[-1] for entries in self._entries]
        super().__init__(
            {
                "i_token": In(token_layout(config)),
                "i": In(config.word),
                "o_token": Out(token_layout(config)),
                "o": Out(config.word),
                "wipe": In(Wipe()),
            }
        )

    def gap(self, *, before: int, after: int) -> int:
        """Idle cycles that let each section empty before its mode changes; 1 means inverse."""
        exits, entries = self._entries[before][1:], self._entries[after][:-1]
        return 1 + max(leaves - enters for leaves, enters in zip(exits, entries, strict=True))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        timers = [Timer(self.config, latencies) for latencies in self._sections]
        token = self.i_token
        for index, timer in enumerate(timers):
            m.submodules[f"timer{index}"] = timer
            m.d.comb += timer.i.eq(token)
            token = timer.o
        m.d.comb += self.o_token.eq(token)

        word = self._rotate(m, "first_rotator", self._first, timers[0], self.i)
        word = self._exchange(m, 0, timers[0], self._first.latencies[0], word)  # inverse: no swap
        for stage, timer in enumerate(timers[1:-2]):
            m.submodules[f"layer{stage}"] = layer = Module()
            word = self._arithmetic.butterflies(layer, timer, word, self._steps[stage], stage)
            word = self._exchange(m, stage + 1, timer, self._arithmetic.BUTTERFLY_LATENCY, word)
        m.submodules.scalers = scaling = Module()
        word = self._arithmetic.scalers(scaling, timers[-2], word, self._steps[-1][1])
        m.d.comb += self.o.eq(self._rotate(m, "last_rotator", self._last, timers[-1], word))
        return m

    def _rotate(
        self, m: Module, name: str, rotator: Rotator, timer: Timer, word: data.View
    ) -> data.View:
        m.submodules[name] = rotator
        wiring.connect(m, wiring.flipped(self.wipe), rotator.wipe)
        m.d.comb += [
            rotator.i.eq(word),
            rotator.time.eq(timer.time),
            rotator.running.eq(timer.running),
            rotator.inverse.eq(timer.o.inverse),
        ]
        return rotator.o

    def _exchange(
        self, m: Module, index: int, timer: Timer, lateness: int, word: data.View
    ) -> data.View:
        """Exchange `index` on a word that is `lateness` cycles behind `timer`."""
        steps = self._steps[index]
        m.submodules[f"commutator{index}"] = commutator = Commutator(
            self.config, word[0].shape(), steps
        )
        wiring.connect(m, wiring.flipped(self.wipe), commutator.wipe)
        time = delayed(m, timer.time, lateness, name=f"time{index}", reset_less=False)
        m.d.comb += [
            commutator.i.eq(word),
            commutator.time.eq(time),
            commutator.inverse.eq(timer.o.inverse),
        ]
        return commutator.o
