// One reset register for some 600 flip-flops in two modules.
module top (input clk, input rst, input i, output o);
    reg [1:0] reset = 0;
    wire middle;
    always @(posedge clk) reset <= {reset[0], rst};
    line first (clk, reset[1], i, middle);
    line second (clk, reset[1], middle, o);
endmodule

module line (input clk, input rst, input i, output o);
    reg [300:0] stages = 0;
    always @(posedge clk) stages <= rst ? 0 : {stages, i};
    assign o = ~stages[300];
endmodule
