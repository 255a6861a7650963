"""Closes the gaps that rejection leaves."""

from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..arithmetic.modular import choose
from ..config import EngineConfig


class Compactor(wiring.Component):
    """Packs accepted candidates, in order, into the words of one polynomial after another.

    `accept` has a bit for each lane, and the candidates follow on `values` one cycle later. A word
    is on `word`, with `valid`, two cycles after the `accept` that fills it. `done` pulses one
    cycle before a polynomial's last word; whatever was accepted beyond that word, in the cycle of
    `done` too, is dropped.
    """

    accept: Signal
    values: data.View
    valid: Signal
    word: data.View
    done: Signal

    def __init__(self, config: EngineConfig) -> None:
        self.config = config
        super().__init__(
            {
                "accept": In(config.lanes),
                "values": In(config.word),
                "valid": Out(1),
                "word": Out(config.word),
                "done": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        lanes = self.config.lanes
        vacancy = Signal(lanes, init=1)  # the lane to fill next; one-hot, so that nothing is added
        words = Signal(range(self.config.words_per_slot))
        complete = Signal()

        targets, next_vacancy = [], vacancy
        for index in range(lanes):
            accepted = self.accept[index]
            target, after = (
                Signal(lanes, name=f"target{index}"),
                Signal(lanes, name=f"after{index}"),
            )
            m.d.comb += [
                target.eq(Mux(accepted, next_vacancy, 0)),
                after.eq(Mux(accepted, next_vacancy.rotate_left(1), next_vacancy)),
            ]
            targets.append(target)
            next_vacancy = after
        completing = Cat(target[-1] for target in targets).any() & ~self.done

        m.d.sync += [
            vacancy.eq(Mux(self.done, vacancy.init, next_vacancy)),
            complete.eq(completing),
            self.valid.eq(complete),
            self.done.eq(completing & words.all()),
        ]
        with m.If(completing):
            m.d.sync += words.eq(words + 1)

        for lane in range(lanes):
            source = Signal(range(lanes), name=f"source{lane}")
            filled = Signal(name=f"filled{lane}")  # by an earlier group, and so kept in `held`
            held = Signal(self.config.coefficient_bits, name=f"held{lane}")
            arriving = Signal(name=f"arriving{lane}")
            m.d.sync += [
                filled.eq(vacancy[lane + 1 :].any()),
                arriving.eq(Cat(target[lane] for target in targets).any()),
                source.eq(0),
            ]
            for index, target in enumerate(targets):
                with m.If(target[lane]):
                    m.d.sync += source.eq(index)

            routed = choose(source, list(self.values))
            m.d.sync += self.word[lane].eq(Mux(filled, held, routed))
            with m.If(arriving):
                m.d.sync += held.eq(routed)
        return m
