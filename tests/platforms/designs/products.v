// Products that are cut short before a wider sum.
module top (input [7:0] a, input [7:0] b, input [16:0] c, output [18:0] mixed, output [18:0] cut);
    wire [12:0] negative = 13'h1ff3 * a;  // -13 * a, as Amaranth writes it
    assign mixed = $signed(negative) + $signed({1'b0, c});

    wire [9:0] low = a * b;
    assign cut = low + c;
endmodule
