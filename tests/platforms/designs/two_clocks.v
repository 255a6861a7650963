// On the second clock, a path of two multipliers that is too long for the first.
module top (input clk, input rst, input i, input slow, output o);
    reg [15:0] seed = 1, power = 0;
    reg parity = 0;
    reg [1:0] synchronizer = 0;
    wire [15:0] square = seed * ~seed;
    wire [15:0] third = square * seed;
    always @(posedge slow) begin
        seed <= {seed[14:0], i};
        power <= third ^ seed;
        parity <= ^power;
    end
    always @(posedge clk) synchronizer <= {synchronizer[0], parity};
    assign o = synchronizer[1];
endmodule
