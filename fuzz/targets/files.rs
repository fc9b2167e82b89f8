#![no_main]

use keyhole_fuzz::{cases, run, start};

libfuzzer_sys::fuzz_target!(init: start("files", cases::files), |input: &[u8]| run(input));
