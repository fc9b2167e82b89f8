#![no_main]

use keyhole_fuzz::{cases, run, start};

libfuzzer_sys::fuzz_target!(init: start("lattice", cases::lattice), |input: &[u8]| run(input));
