#![no_main]

use keyhole_fuzz::{cases, run, start};

libfuzzer_sys::fuzz_target!(init: start("curves", cases::curves), |input: &[u8]| run(input));
