//! The inner-product jobs: as command lines, as calls to `vectors`, and as calls to the scheme alone.

use std::fs::{self, File};
use std::hint::black_box;
use std::io::BufWriter;
use std::path::Path;
use std::time::Instant;

use files::matrix::{Arguments, Rows};
use platform::console::Result;
use platform::fs::{NewFile, remove, save_secret};
use rlwe_ipfe::prelude::*;
use vectors::{FunctionKeys, MasterFile, MasterKey, Options, PublicKey, Scheme};

use crate::data::{self, LENGTH};
use crate::job::Job;

/// A job uses the files that the last job of each other sort wrote.
#[derive(Clone, Copy)]
pub(crate) enum InnerProduct {
    Setup { curve: bool },
    Keygen { keys: usize },
    Encrypt { rows: usize, format: &'static str },
    Decrypt { rows: usize },
}

impl Job for InnerProduct {
    fn name(self) -> Result<String> {
        let job = match self {
            Self::Setup { .. } => "setup".to_owned(),
            Self::Keygen { keys } => format!("keygen, {keys}"),
            Self::Encrypt { rows, format } => format!("encrypt, {rows}, {format}"),
            Self::Decrypt { rows } => format!("decrypt, {rows}"),
        };
        Ok(format!("{}: {job}", scheme()?))
    }

    fn prepare(self) -> Result<()> {
        let names: &[&str] = match self {
            Self::Setup { .. } => &["master", "public"],
            Self::Keygen { .. } => &["keys"],
            Self::Encrypt { .. } => &["encrypted"],
            Self::Decrypt { .. } => &["results.npy"],
        };
        Ok(names.iter().try_for_each(remove)?)
    }

    fn command(self) -> String {
        match self {
            Self::Setup { curve } => format!(
                "setup --length {LENGTH} --max-x 1 --max-y 1 --decimals 3 --scheme {} \
                 --master master --public public",
                if curve { Scheme::Curve } else { Scheme::Lattice },
            ),
            Self::Keygen { keys } => format!("keygen {keys}.npy --master master --out keys"),
            Self::Encrypt { rows, format } => {
                format!("encrypt {rows}.{format} --key public --out encrypted")
            }
            Self::Decrypt { .. } => "decrypt encrypted --key keys --out results.npy".to_owned(),
        }
    }

    fn scheme(self) -> Result<Option<f64>> {
        if scheme()? != Scheme::Lattice {
            return Ok(None);
        }
        let rng = &mut rand::rng();
        let params = rlwe_ipfe::Params::new(Bounds::new(LENGTH, 1000, 1000)?)?;
        let (master, row) = (params.master_key(rng), [77; LENGTH]);
        let blocks = |rows: usize| {
            let all = vec![&row[..]; rows];
            all.chunks(params.degree()).map(<[_]>::to_vec).collect::<Vec<_>>()
        };
        let start;
        match self {
            Self::Setup { .. } => {
                start = Instant::now();
                black_box(master.public_key().to_bytes());
            }
            Self::Keygen { keys } => {
                start = Instant::now();
                master.key_gen_batch(&blocks(keys)[0])?.iter().for_each(|key| {
                    black_box(key.to_bytes());
                });
            }
            Self::Encrypt { rows, .. } => {
                let (bytes, blocks) = (master.public_key().to_bytes(), blocks(rows));
                start = Instant::now();
                let public = rlwe_ipfe::PublicKey::from_bytes(&bytes)?;
                for block in blocks {
                    black_box(public.encrypt_batch(&block, rng)?.to_bytes());
                }
            }
            Self::Decrypt { rows } => {
                let (public, key) = (master.public_key(), master.key_gen(&row)?);
                let encrypt = |block: &Vec<_>| Ok(public.encrypt_batch(block, rng)?.to_bytes());
                let stored = blocks(rows).iter().map(encrypt).collect::<Result<Vec<_>>>()?;
                start = Instant::now();
                for bytes in &stored {
                    black_box(key.decrypt_batch(&rlwe_ipfe::Ciphertext::from_bytes(bytes)?)?);
                }
            }
        }
        Ok(Some(start.elapsed().as_secs_f64()))
    }
}

/// The calls under the command with these arguments.
pub(crate) fn library(words: &[&str]) -> Result<()> {
    let rng = &mut rand::rng();
    match *words {
        ["setup", ..] => {
            let scheme = if words.contains(&"curve") { Scheme::Curve } else { Scheme::Lattice };
            let options = Options::new(LENGTH, 1.0, 1.0).with_decimals(3).with_scheme(scheme);
            let master = MasterFile::create("master", MasterKey::new(options, rng)?)?;
            let mut file = NewFile::public("public")?;
            master.key().public_key()?.write_to(BufWriter::new(&mut file))?;
            file.create()?;
        }
        ["keygen", name, ..] => {
            let keys = MasterFile::open("master")?.key_gen(&data::rows_of(name)?, rng)?;
            save_secret("keys", &keys.to_bytes())?;
        }
        ["encrypt", name, ..] => {
            let public = PublicKey::read_from(File::open("public")?)?;
            let mut file = NewFile::public("encrypted")?;
            let mut encryptor = public.encryptor(&mut file, rng);
            if name.ends_with("csv") {
                let mut rows = Rows::open(Path::new(name), LENGTH, 3, &Arguments::default())?;
                while let Some(row) = rows.next_row()? {
                    encryptor.push(row)?;
                }
            } else {
                data::rows_of(name)?.into_iter().try_for_each(|row| encryptor.push(row))?;
            }
            encryptor.finish()?;
            file.create()?;
        }
        _ => {
            let keys = FunctionKeys::from_bytes(&fs::read("keys")?)?;
            for results in keys.decrypt(File::open("encrypted")?) {
                black_box(results?.to_floats());
            }
        }
    }
    Ok(())
}

fn scheme() -> Result<Scheme> {
    Ok(MasterFile::open("master")?.key().params().scheme())
}
