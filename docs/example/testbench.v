// Feeds standard input to the SoC's UART, and prints each byte that it sends as a line of hex.
`timescale 1ns / 1ps
module testbench;
    localparam QUIET_CYCLES = 100_000;  // with no byte either way, which end the run

    reg clk = 0;
    always #10 clk = ~clk;

    reg [7:0] request[0:4095];
    integer file, size, next = 0, quiet = 0;
    initial begin
        file = $fopen("/dev/stdin", "rb");
        size = $fread(request, file);
    end

    reg out_of_reset = 0;
    wire offered = out_of_reset && next < size, ready, sent;
    wire [7:0] data;
    top soc(
        .clk(clk),
        .serial_sink_valid(offered), .serial_sink_ready(ready), .serial_sink_data(request[next]),
        .serial_source_valid(sent), .serial_source_ready(1'b1), .serial_source_data(data)
    );

    always @(posedge clk) begin
        out_of_reset <= 1;
        if (offered && ready) next <= next + 1;
        if (sent) $display("> %h", data);
        quiet <= sent || offered && ready ? 0 : quiet + 1;
        if (quiet == QUIET_CYCLES) $finish;
    end
endmodule
