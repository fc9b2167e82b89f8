//! Fuzzing of the decoders in the tables of `tests/formats`, of the services', and of the file readers.
//!
//! An input's first byte chooses a [`Case`] of its target, which gets the rest.

pub mod cases;
#[allow(dead_code, reason = "the tests use all of it")]
#[path = "../../tests/formats/harness/mod.rs"]
mod harness;

use std::fs;
use std::sync::OnceLock;

const GOLDENS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/formats/v1");

static CASES: OnceLock<Vec<Case>> = OnceLock::new();

/// A decoder, and an input that it accepts.
pub struct Case {
    seed: Vec<u8>,
    accepts: Box<Accepts>,
}

type Accepts = dyn Fn(&[u8]) -> bool + Send + Sync;

impl Case {
    fn new(seed: Vec<u8>, accepts: impl Fn(&[u8]) -> bool + Send + Sync + 'static) -> Self {
        Self { seed, accepts: Box::new(accepts) }
    }
}

/// Sets the target's cases, and puts their seeds in its corpus before the fuzzer reads it.
pub fn start(target: &str, cases: fn() -> Vec<Case>) {
    // Memory is measured on this thread, so it must do all the work.
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
    let corpus = format!("{}/corpus/{target}", env!("CARGO_MANIFEST_DIR"));
    fs::create_dir_all(&corpus).unwrap();
    for (choice, case) in CASES.get_or_init(cases).iter().enumerate() {
        assert!((case.accepts)(&case.seed), "seed {choice} is refused");
        let input = [&[u8::try_from(choice).unwrap()], &case.seed[..]].concat();
        fs::write(format!("{corpus}/seed-{choice}"), input).unwrap();
    }
}

/// Panics on a fault.
pub fn run(input: &[u8]) {
    if let Some((&choice, rest)) = input.split_first()
        && let Some(case) = CASES.get().unwrap().get(usize::from(choice))
    {
        (case.accepts)(rest);
    }
}
