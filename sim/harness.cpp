// Clocks the SoC, and joins its link to a file descriptor.
//
//     Vsim stream|listen FD direct|uart [TRACE]
//
// FD is the line itself, or a listening socket whose clients are served one at a time. On standard
// input, '?' prints the cycle count. '+' does so too, and starts recording the engine's events; '-'
// stops, and prints them on one line. Anything else, or the end of input, ends the run.

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cinttypes>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <utility>
#include <vector>

#include "Vsim.h"
#if VM_TRACE_FST
#include "verilated_fst_c.h"
using Waveform = VerilatedFstC;
#elif VM_TRACE
#include "verilated_vcd_c.h"
using Waveform = VerilatedVcdC;
#endif

namespace {

using Clock = std::chrono::steady_clock;

constexpr uint64_t HALF_PERIOD_PS = 5000;
constexpr unsigned BATCH_CYCLES = 2048;  // between looks at the descriptors
constexpr unsigned SETTLE_CYCLES = 64;   // longer than anything that `idle` does not see
// A SoC that is never idle would need minutes to simulate a real pause.
constexpr uint64_t BUSY_PAUSE_CYCLES = 1 << 17;
constexpr auto PAUSE = std::chrono::milliseconds(PAUSE_MILLISECONDS);

// The bytes between the host and the SoC. Like a UART, it never makes the SoC wait.
class Line {
  public:
    Line(int fd, bool listening) : listener_(listening ? fd : -1) {
        if (!listening) attach(fd);
    }

    bool has_byte() const { return taken_ < received_; }
    uint8_t byte() const { return input_[taken_]; }
    void take() { taken_++; }
    void put(uint8_t byte) { output_.push_back(byte); }

    pollfd interest() const {
        if (fd_ < 0) return {listener_, POLLIN, 0};
        return {fd_, short((has_byte() ? 0 : POLLIN) | (output_.empty() ? 0 : POLLOUT)), 0};
    }

    void transfer() {
        if (fd_ < 0 && listener_ >= 0 && readable(listener_))
            attach(accept(listener_, nullptr, nullptr));
        if (fd_ < 0) return output_.clear();
        if (!output_.empty()) {
            ssize_t count = write(fd_, output_.data(), output_.size());
            if (count >= 0) output_.erase(0, count);
            else if (errno != EAGAIN) output_.clear();
        }
        if (!has_byte()) {
            ssize_t count = read(fd_, input_, sizeof input_);
            if (count > 0) taken_ = 0, received_ = count;
            else if (count == 0 || errno != EAGAIN) detach();
        }
    }

  private:
    static bool readable(int fd) {
        pollfd request{fd, POLLIN, 0};
        return poll(&request, 1, 0) > 0;
    }

    void attach(int fd) {
        fd_ = fd;
        output_.clear();
        fcntl(fd, F_SETFL, O_NONBLOCK);
    }

    void detach() {
        close(fd_);
        fd_ = -1;
    }

    int listener_, fd_ = -1;
    uint8_t input_[1 << 16];
    size_t taken_ = 0, received_ = 0;
    std::string output_;
};

class Simulation {
  public:
    Simulation(Line &line, bool uart, [[maybe_unused]] const char *trace) : line_(line) {
        soc_.use_uart = uart;
        soc_.paused = true;
#if VM_TRACE
        Verilated::traceEverOn(true);
        soc_.trace(&waveform_, 99);
        waveform_.open(trace);
#endif
    }

    ~Simulation() {
        soc_.final();
#if VM_TRACE
        waveform_.close();
#endif
    }

    void run() {
        do {
            line_.transfer();
            if (line_.has_byte()) idle_cycles_ = 0;
            else if (asleep() && !soc_.paused && Clock::now() >= asleep_since_ + PAUSE) pause();
            if (asleep()) continue;
            for (unsigned i = 0; i < BATCH_CYCLES && !asleep(); i++) tick();
            if (asleep()) asleep_since_ = Clock::now();
        } while (wait());
    }

  private:
    bool asleep() const { return idle_cycles_ >= SETTLE_CYCLES; }

    void pause() {
        soc_.paused = true;
        idle_cycles_ = 0;
    }

    void tick() {
        soc_.rx_valid = line_.has_byte() && cycles_ >= SETTLE_CYCLES;  // not during reset
        soc_.rx_data = soc_.rx_valid ? line_.byte() : 0;
        edge(false);
        bool received = soc_.rx_valid && soc_.rx_ready;
        if (soc_.tx_valid) line_.put(soc_.tx_data);
        if (received) {
            line_.take();
            soc_.paused = false;
            last_byte_cycle_ = cycles_;
        } else if (cycles_ - last_byte_cycle_ == BUSY_PAUSE_CYCLES) {
            pause();
        }
        edge(true);
        if (recording_ && soc_.events)
            record_.insert(record_.end(), {cycles_, soc_.events, soc_.command});
        cycles_++;
        idle_cycles_ = soc_.idle && !soc_.rx_valid ? idle_cycles_ + 1 : 0;
    }

    void edge(bool level) {
        soc_.clock = level;
        soc_.eval();
#if VM_TRACE
        waveform_.dump((2 * cycles_ + level) * HALF_PERIOD_PS);
#endif
    }

    // Sleeps for as long as the SoC has nothing to do. Returns false when the run is to end.
    bool wait() {
        int timeout = !asleep() ? 0 : soc_.paused ? -1 : PAUSE_MILLISECONDS / 4;
        pollfd requests[] = {{STDIN_FILENO, POLLIN, 0}, line_.interest()};
        poll(requests, 2, timeout);
        if (!requests[0].revents) return true;
        char command;
        return read(STDIN_FILENO, &command, 1) == 1 && obey(command);
    }

    bool obey(char command) {
        if (command != '?' && command != '+' && command != '-') return false;
        if (command != '?') recording_ = command == '+';
        if (command == '-')
            for (uint64_t number : std::exchange(record_, {})) std::printf("%" PRIu64 " ", number);
        else
            std::printf("%" PRIu64, cycles_);
        std::printf("\n");
        std::fflush(stdout);
        return true;
    }

    Line &line_;
    Vsim soc_;
#if VM_TRACE
    Waveform waveform_;
#endif
    uint64_t cycles_ = 0, last_byte_cycle_ = 0;
    unsigned idle_cycles_ = 0;
    bool recording_ = false;
    std::vector<uint64_t> record_;  // cycle, events and command, of each cycle that has any
    Clock::time_point asleep_since_;
};

}  // namespace

int main(int argc, char **argv) {
    if (argc != 4 + VM_TRACE) {
        std::fprintf(stderr, "usage: Vsim stream|listen FD direct|uart%s\n",
                     VM_TRACE ? " TRACE" : "");
        return EXIT_FAILURE;
    }
    std::signal(SIGPIPE, SIG_IGN);  // a client may leave at any time
    Line line(std::atoi(argv[2]), argv[1] == std::string("listen"));
    Simulation(line, argv[3] == std::string("uart"), argv[4]).run();
}
