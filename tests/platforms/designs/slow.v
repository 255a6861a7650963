// Three multipliers with no register between them. nextpnr times no path through a DSP.
module top (input clk, input rst, input i, output o);
    reg [15:0] seed = 1, power = 0;
    reg parity = 0;
    wire [15:0] square = seed * ~seed;
    wire [15:0] third = square * seed;
    wire [15:0] fourth = third * seed;
    always @(posedge clk) begin
        seed <= {seed[14:0], i};
        power <= fourth ^ seed;
        parity <= ^power;
    end
    assign o = parity;
endmodule
