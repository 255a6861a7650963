// Ordinary Verilog that Yosys's stock script maps to primitives that nextpnr gets wrong.
module top (
    input clk, input rst, input write, input [11:0] address, input [15:0] d,
    output reg [8:0] from_deep, output reg [15:0] from_reset, output [1:0] from_table,
    output late, output reg [31:0] product
);
    reg [8:0] deep [0:4095];  // a RAMB36 at width 9
    always @(posedge clk) if (write) deep[address] <= d; else from_deep <= deep[address];

    reg [15:0] resettable [0:1023];  // a block RAM whose output resets to nonzero
    always @(posedge clk) begin
        if (write) resettable[address[9:0]] <= d;
        from_reset <= rst ? 16'h1234 : resettable[address[11:2]];
    end

    reg [1:0] preset [0:31];  // initialised LUT RAM
    integer n;
    initial for (n = 0; n < 32; n = n + 1) preset[n] = n;
    always @(posedge clk) if (write) preset[address[4:0]] <= d;
    assign from_table = preset[address[9:5]];

    reg [39:0] line = 5;  // a chain of initialised shift registers
    always @(posedge clk) line <= {line, d[0]};
    assign late = line[39];

    always @(posedge clk) product <= rst ? 32'd7 : d * {address, 4'd9};  // a DSP's P register
endmodule
