// A harness that clocks the SoC only when told to, and gives out the model's whole state.
//
// Standard input and output carry blobs: a 32-bit size, and that many bytes. lockstep.py is the
// other end, and writes variables.inc.

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#include "Vsim.h"
#include "Vsim__Syms.h"

void Vsim___024root___eval_settle(Vsim___024root *);  // recomputes every wire

namespace {

constexpr unsigned SETTLE_CYCLES = 64;  // longer than anything that `idle` does not see

struct Span {
    uint32_t offset, size;
};

#define VARIABLE(path) {offsetof(Vsim__Syms, path), sizeof(std::declval<Vsim__Syms>().path)},
const Span VARIABLES[] = {
#include "variables.inc"
};

template <typename T>
std::vector<T> receive() {
    uint32_t size;
    if (std::fread(&size, sizeof size, 1, stdin) != 1) std::exit(EXIT_SUCCESS);
    std::vector<T> items(size / sizeof(T));
    if (std::fread(items.data(), 1, size, stdin) != size) std::exit(EXIT_FAILURE);
    return items;
}

void send(const void *data, uint32_t size) {
    std::fwrite(&size, sizeof size, 1, stdout);
    std::fwrite(data, 1, size, stdout);
    std::fflush(stdout);
}

// Feeds the link, and goes on until the SoC is idle or a number of cycles after the last byte.
void run(Vsim &soc, const char *state) {
    const auto input = receive<uint8_t>();
    const auto watched = receive<Span>();
    const auto settings = receive<uint32_t>();
    uint32_t cycles_left = settings.at(0);
    soc.paused = settings.at(1);
    soc.use_uart = settings.at(2);

    std::string output, record;
    size_t taken = 0;
    unsigned idle_cycles = 0;
    while (idle_cycles < SETTLE_CYCLES && (taken < input.size() || cycles_left--)) {
        soc.rx_valid = taken < input.size();
        soc.rx_data = soc.rx_valid ? input[taken] : 0;
        soc.clock = false;
        soc.eval();
        taken += soc.rx_valid && soc.rx_ready;
        if (soc.tx_valid) output.push_back(soc.tx_data);
        soc.clock = true;
        soc.eval();
        for (Span span : watched) record.append(state + span.offset, span.size);
        idle_cycles = soc.idle && !soc.rx_valid ? idle_cycles + 1 : 0;
    }
    const bool idle = idle_cycles == SETTLE_CYCLES;
    send(output.data(), output.size());
    send(record.data(), record.size());
    send(&idle, sizeof idle);
}

}  // namespace

int main() {
    Vsim soc;
    char *state = reinterpret_cast<char *>(soc.rootp->vlSymsp);
    send(VARIABLES, sizeof VARIABLES);
    for (;;) {
        switch (receive<char>().at(0)) {
        case 'r':
            run(soc, state);
            break;
        case 'd':
            send(state, sizeof(Vsim__Syms));
            break;
        case 'l':  // only what this process dumped, since that holds pointers
            std::memcpy(state, receive<char>().data(), sizeof(Vsim__Syms));
            Vsim___024root___eval_settle(soc.rootp);
            break;
        }
    }
}
