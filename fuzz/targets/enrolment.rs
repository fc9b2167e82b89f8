#![no_main]

use keyhole_fuzz::{cases, run, start};

libfuzzer_sys::fuzz_target!(init: start("enrolment", cases::enrolment), |input: &[u8]| run(input));
