/* Stands in for the runtime's, which needs CSRs. */
enum { LED_READY = 1, LED_BUSY = 2, LED_FAILED = 4 };
static inline void leds_show(unsigned leds) { (void)leds; }
