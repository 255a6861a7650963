// The Arty's netlist behind the ports that the simulator's harness drives, by way of a UART.
module sim #(parameter CYCLES_PER_BIT = 33) (
    input clock, input paused, input use_uart, output idle, output [63:0] command, events,
    input [7:0] rx_data, input rx_valid, output rx_ready,
    output [7:0] tx_data, output reg tx_valid = 0
);
    wire from_board;
    wire [3:0] leds;
    reg [9:0] sending = '1;
    top board (
        .clk100(clock), .cpu_reset(1'b1), .serial_rx(sending[0]), .serial_tx(from_board),
        .user_led0(leds[0]), .user_led1(leds[1]), .user_led2(leds[2]), .user_led3(leds[3])
    );

    // Cycles left of the byte on each wire.
    int send_left = 0, receive_left = 0;
    reg [7:0] received;
    reg booted = 0;  // a real host cannot connect within microseconds of power-on
    assign rx_ready = booted && send_left == 0;
    assign tx_data = received;
    assign {idle, command, events} = 0;  // the pins do not show these

    always @(posedge clock) begin
        if (leds[1] || leds[3]) booted <= 1;

        if (send_left != 0) begin
            send_left <= send_left - 1;
            if (send_left % CYCLES_PER_BIT == 1) sending <= {1'b1, sending[9:1]};
        end else if (rx_valid && rx_ready) begin
            send_left <= 11 * CYCLES_PER_BIT;
            sending <= {1'b1, rx_data, 1'b0};
        end

        // The last sample is of the last data bit; the count ends in the stop bit.
        tx_valid <= receive_left == 1;
        if (receive_left != 0) begin
            receive_left <= receive_left - 1;
            if (receive_left % CYCLES_PER_BIT == 0) received <= {from_board, received[7:1]};
        end else if (booted && !from_board) begin
            receive_left <= 19 * CYCLES_PER_BIT / 2 - 1;
        end
    end
endmodule
