//! Measures time and stack, for `docs/firmware.md`. A product needs none of this.

#![allow(unsafe_code)]

use core::arch::asm;
use core::hint::black_box;

use cortex_m::peripheral::SYST;
use cortex_m::peripheral::syst::SystClkSource;
use cortex_m_rt::STACK_PAINT_VALUE;
use semihosting::println;

/// SysTick counts down through 24 bits.
const TICK_MASK: u32 = 0x00ff_ffff;

pub struct Meter(SYST);

impl Meter {
    /// Starts SysTick, and times a known number of instructions, so that the host can convert.
    pub fn start() -> Self {
        const TURNS: u32 = 500_000;
        // SAFETY: nothing else in this firmware touches SysTick.
        let mut timer = unsafe { cortex_m::Peripherals::steal() }.SYST;
        timer.set_clock_source(SystClkSource::Core);
        timer.set_reload(TICK_MASK);
        timer.enable_counter();
        let mut meter = Self(timer);
        meter.time("calibration", || {
            // SAFETY: the loop changes only its own register and the flags.
            unsafe { asm!("2: subs {0}, #1", "bne 2b", inout(reg) TURNS => _, options(nostack)) }
        });
        println!("calibration-instructions {}", 2 * TURNS);
        meter
    }

    /// Does `work`, and prints the ticks that it took.
    pub fn time<T>(&mut self, name: &str, work: impl FnOnce() -> T) -> T {
        self.0.clear_current();
        // `black_box` keeps the compiler from moving the work out from between the two reads.
        let result = black_box(work)();
        black_box(&result);
        let ticks = SYST::get_current().wrapping_neg() & TICK_MASK;
        // A count that has wrapped must not pass for a small one.
        let ticks = if self.0.has_wrapped() { u32::MAX } else { ticks };
        println!("{name}-ticks {ticks}");
        result
    }
}

/// Prints the most bytes of stack in use at any time since reset, when cortex-m-rt painted it.
pub fn print_stack() {
    unsafe extern "C" {
        static _stack_start: u32;
        static _stack_end: u32;
    }
    let (top, bottom) = (&raw const _stack_start, &raw const _stack_end);
    let mut addresses = (bottom.expose_provenance()..top.addr()).step_by(4);
    let deepest = addresses.find(|&address| {
        // SAFETY: the linker script puts aligned RAM between the two symbols, all of it written at reset.
        unsafe { (address as *const u32).read_volatile() != STACK_PAINT_VALUE }
    });
    println!("stack-bytes {}", deepest.map_or(0, |at| top.addr() - at));
}
