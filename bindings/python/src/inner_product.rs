//! Inner products, over `vectors`.

use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use fe_core::{Kind, SetupId, Stored};
use platform::fs::{Lock, NewFile};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use vectors::{FunctionKeys, MasterFile, MasterKey, Options, Params, PublicKey, Scheme};
use zeroize::Zeroizing;

use crate::error::{About, Error, Result, input};
use crate::handle::{Handle, lock};
use crate::numbers::{floats, for_each_row, push_floats, push_integers};
use crate::stored::{Saved, target};
use crate::work::{Work, run};

crate::export!(
    setup,
    public_key,
    encrypt,
    key_gen,
    decrypt,
    params,
    rows,
    keys,
    budget,
    save_master
);

pub struct Master {
    /// Kept apart, so that a repr reads no file and waits for no lock.
    params: Params,
    place: Mutex<Place>,
}

/// Where a master key is. Its budget is counted there and nowhere else.
enum Place {
    /// A forked child has a copy, which would count apart. So only `process` may use the budget.
    InMemory {
        key: Box<MasterKey>,
        process: u32,
    },
    InFile {
        path: PathBuf,
        setup: SetupId,
    },
}

impl Master {
    pub fn open(path: &Path) -> Result<Handle> {
        let file = MasterFile::open(path)?;
        let place = Place::InFile { path: fs::canonicalize(path)?, setup: file.key().setup_id() };
        Ok(Self::handle(*file.key().params(), place))
    }

    fn handle(params: Params, place: Place) -> Handle {
        Handle::new(Self { params, place: Mutex::new(place) })
    }

    fn lock(master: &Handle) -> Result<MutexGuard<'_, Place>> {
        Ok(lock(&master.get::<Self>()?.place))
    }

    fn file(path: &Path, setup: SetupId) -> Result<MasterFile> {
        let file = MasterFile::open(path).in_file(path)?;
        if file.key().setup_id() != setup {
            return Err(input("another setup's master key has replaced this one")).in_file(path);
        }
        Ok(file)
    }

    fn read<T>(master: &Handle, read: impl FnOnce(&MasterKey) -> T) -> Result<T> {
        Ok(match &*Self::lock(master)? {
            Place::InMemory { key, .. } => read(key),
            Place::InFile { path, setup } => read(Self::file(path, *setup)?.key()),
        })
    }

    /// A copy to encrypt with, so that a long batch holds no lock. It never makes a key.
    fn copy(master: &Handle) -> Result<MasterKey> {
        Ok(MasterKey::from_bytes(&Zeroizing::new(Self::read(master, MasterKey::to_bytes)?))?)
    }
}

fn check_process(process: u32) -> Result<()> {
    if process != std::process::id() {
        let cause = "this is a forked copy of the master key, whose keys the parent wouldn't count; \
                     save() the master key before the fork";
        return Err(Error::Budget(cause.into()));
    }
    Ok(())
}

/// A whole stream of ciphertexts.
pub struct Ciphertexts {
    bytes: Vec<u8>,
    params: Params,
    rows: u64,
}

impl Saved for Ciphertexts {
    const FIRST_KIND: Kind = Kind::VECTORS_CIPHERTEXTS;

    fn read(input: &mut dyn Read) -> Result<Self> {
        let mut bytes = Vec::new();
        input.read_to_end(&mut bytes)?;
        let (params, rows) = vectors::survey(&mut &bytes[..])?;
        Ok(Self { bytes, params, rows })
    }

    fn write(&self, output: &mut dyn Write) -> io::Result<()> {
        output.write_all(&self.bytes)
    }
}

#[pyfunction]
fn setup(
    py: Python<'_>,
    length: usize,
    bounds: (f64, f64),
    decimals: Option<u32>,
    max_keys: Option<usize>,
    scheme: &str,
) -> Result<Handle> {
    let mut options = Options::new(length, bounds.0, bounds.1).with_scheme(match scheme {
        "curve" => Scheme::Curve,
        "hiding" => Scheme::Hiding,
        _ => Scheme::Lattice,
    });
    options = decimals.map_or(options, |decimals| options.with_decimals(decimals));
    options = max_keys.map_or(options, |max_keys| options.with_max_keys(max_keys));
    run(py, move |work| {
        let key = Box::new(MasterKey::new(options, &mut work.rng)?);
        Ok(Master::handle(*key.params(), Place::InMemory { key, process: std::process::id() }))
    })
}

#[pyfunction]
fn public_key(py: Python<'_>, master: Handle) -> Result<Handle> {
    run(py, move |_| Ok(Handle::new(Master::read(&master, MasterKey::public_key)??)))
}

/// `key` is a public key, or the master key of a setup that has none.
#[pyfunction]
fn encrypt(py: Python<'_>, key: Handle, next_rows: Py<PyAny>) -> Result<Handle> {
    run(py, move |Work { rng, caller }| {
        let master;
        let mut bytes = Vec::new();
        let (params, mut encryptor) = if let Ok(public) = key.get::<PublicKey>() {
            (*public.params(), public.encryptor(&mut bytes, rng))
        } else {
            master = Master::copy(&key)?;
            (*master.params(), master.encryptor(&mut bytes, rng)?)
        };
        for_each_row(&next_rows, 8 * params.length(), caller, &mut |row| {
            Ok(encryptor.push(&floats(row))?)
        })?;
        let rows = encryptor.finish()?;
        Ok(Handle::new(Ciphertexts { bytes, params, rows }))
    })
}

#[pyfunction]
fn key_gen(
    py: Python<'_>,
    master: Handle,
    weights: PyBackedBytes,
    length: usize,
) -> Result<Handle> {
    run(py, move |work| {
        let weights = floats(&weights);
        let rows: Vec<&[f64]> = weights.chunks(length).collect();
        let keys = match &mut *Master::lock(&master)? {
            Place::InMemory { key, process } => {
                check_process(*process)?;
                key.key_gen(&rows, &mut work.rng)?
            }
            Place::InFile { path, setup } => {
                let mut file = Master::file(path, *setup)?;
                // The wait for the lock may have been long.
                work.caller.waits()?;
                file.key_gen(&rows, &mut work.rng)?
            }
        };
        Ok(Handle::new(keys))
    })
}

/// The results are whole numbers if the setup has no decimals, and otherwise floats.
#[pyfunction]
fn decrypt(py: Python<'_>, keys: Handle, ciphertexts: Handle) -> Result<Vec<u8>> {
    run(py, move |work| {
        let (keys, mut bytes) = (keys.get::<FunctionKeys>()?, Vec::new());
        for results in keys.decrypt(&ciphertexts.get::<Ciphertexts>()?.bytes[..]) {
            work.caller.waits()?;
            match keys.params().decimals() {
                None => push_integers(&mut bytes, results?.units()),
                Some(_) => push_floats(&mut bytes, &results?.to_floats()),
            }
        }
        Ok(bytes)
    })
}

/// Of a key of any kind, or of ciphertexts.
#[pyfunction]
fn params(object: Handle) -> Result<(String, usize, f64, f64, Option<u32>)> {
    let it = (object.get().map(|it: &PublicKey| *it.params()))
        .or_else(|_| object.get().map(|it: &FunctionKeys| *it.params()))
        .or_else(|_| object.get().map(|it: &Ciphertexts| it.params))
        .or_else(|_| object.get().map(|it: &Master| it.params))?;
    Ok((it.scheme().to_string(), it.length(), it.max_x(), it.max_y(), it.decimals()))
}

#[pyfunction]
fn rows(ciphertexts: Handle) -> Result<u64> {
    Ok(ciphertexts.get::<Ciphertexts>()?.rows)
}

/// Their number, and their largest error.
#[pyfunction]
fn keys(keys: Handle) -> Result<(usize, f64)> {
    keys.get().map(|keys: &FunctionKeys| (keys.count(), keys.max_error()))
}

/// How much of it is used, and its size.
#[pyfunction]
fn budget(py: Python<'_>, master: Handle) -> Result<(usize, usize)> {
    run(py, move |_| Master::read(&master, |key| (key.keys_used(), key.max_keys())))
}

/// Moves the key and its budget to a file. If that fails, they stay in memory.
#[pyfunction]
fn save_master(py: Python<'_>, master: Handle, to: PathBuf, replace: bool) -> Result<()> {
    let save = move |master: &mut Place, to: &Path| {
        let key = match master {
            Place::InMemory { key, process } => check_process(*process).map(|()| key)?,
            Place::InFile { path, .. } if fs::canonicalize(to).is_ok_and(|to| to == *path) => {
                return Ok(());
            }
            Place::InFile { path, .. } => {
                let path = path.display();
                let cause = format!(
                    "the master key is in {path}, and a copy would have a budget of its own"
                );
                return Err(Error::Budget(cause));
            }
        };
        let to = target(to, replace)?;
        // A `key_gen` on an older key at this path would put that one back.
        let _lock = Lock::wait_beside(&to)?;
        let mut file = NewFile::secret(&to)?;
        file.write_all(&Zeroizing::new(key.to_bytes()))?;
        if replace { file.replace() } else { file.create() }?;
        *master = Place::InFile { path: fs::canonicalize(to)?, setup: key.setup_id() };
        Ok(())
    };
    run(py, move |_| save(&mut *Master::lock(&master)?, &to).in_file(&to))
}
