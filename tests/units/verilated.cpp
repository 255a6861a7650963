// Clocks a model whose only ports are `clk`, `i` and `o`. See verilated.py.
#include <cstring>

#include "Vdut.h"

extern "C" __attribute__((visibility("default"))) void run(const char *inputs, char *outputs,
                                                           size_t cycles)
{
    static Vdut dut;
    for (size_t cycle = 0; cycle < cycles; cycle++) {
        std::memcpy(&dut.i, inputs + cycle * sizeof dut.i, sizeof dut.i);
        dut.clk = 0;
        dut.eval();
        std::memcpy(outputs + cycle * sizeof dut.o, &dut.o, sizeof dut.o);
        dut.clk = 1;
        dut.eval();
    }
}
