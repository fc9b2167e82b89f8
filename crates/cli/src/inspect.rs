//! `keyhole inspect`.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use fe_core::stored::{read_header, skip_object};
use fe_core::{Kind, SetupId};
use platform::console::{InFile, Result};
use serde_json::Value;
use vectors::{FunctionKeys, MasterKey, Params, PublicKey};

use crate::printer::{Printer, number};
use crate::{input, progress};

/// Say what a Keyhole file is, and look for damage; no secret is shown
#[derive(clap::Args)]
#[command(after_help = "Example:
  keyhole inspect master.key")]
pub(crate) struct Arguments {
    /// Any key, ciphertext or other file that Keyhole wrote
    file: PathBuf,
}

type Fields = Vec<(&'static str, Value)>;

pub(crate) fn run(arguments: &Arguments, printer: Printer) -> Result<()> {
    let path = &arguments.file;
    let found = fs::metadata(path).in_file(path)?;
    if !found.is_file() {
        return Err("it is not a regular file").in_file(path);
    }
    if found.len() == 0 {
        return Err("it is empty").in_file(path);
    }
    let (kind, setup) = read_header(&mut File::open(path).in_file(path)?).in_file(path)?;
    let mut fields: Fields = vec![
        ("kind", kind.to_string().into()),
        ("code", format!("{:#06x}", kind.code()).into()),
        ("setup", (setup != SetupId::NONE).then(|| setup.to_string()).into()),
        ("bytes", found.len().into()),
    ];
    fields.extend(details(path, kind, found.len())?);

    let line = |(name, value): &(&str, Value)| match value {
        Value::Null => format!("{name}: none"),
        Value::String(text) => format!("{name}: {text}"),
        _ => format!("{name}: {value}"),
    };
    let text = fields.iter().map(line).collect::<Vec<_>>().join("\n");
    printer.print(Value::from_iter(fields), text)
}

/// Each must be whole, and have the right checksum.
fn count_objects(input: impl Read, len: u64) -> Result<u64> {
    let (mut input, mut count) = (input.take(len), 0);
    while input.limit() > 0 {
        match skip_object(&mut input) {
            Ok(()) => count += 1,
            Err(error) if count == 0 => return Err(error.into()),
            Err(error) => return Err(format!("after object {count}: {error}").into()),
        }
    }
    Ok(count)
}

/// Reads the whole file. Those of the inner-product commands are decoded, for what is public in them.
fn details(path: &Path, kind: Kind, len: u64) -> Result<Fields> {
    let open = || File::open(path).map(|f| progress::bytes(Some(len)).wrap_read(f)).in_file(path);
    let (params, own): (Params, Fields) = match kind {
        Kind::VECTORS_PUBLIC_KEY => (*input::load::<PublicKey>(path)?.params(), vec![]),
        Kind::VECTORS_MASTER_KEY => {
            let key: MasterKey = input::load(path)?;
            let (used, max_keys) = (key.keys_used().into(), key.max_keys().into());
            (*key.params(), vec![("keys_used", used), ("max_keys", max_keys)])
        }
        Kind::VECTORS_FUNCTION_KEYS => {
            let keys: FunctionKeys = input::load(path)?;
            let max_error = number(keys.max_error());
            (*keys.params(), vec![("keys", keys.count().into()), ("max_error", max_error)])
        }
        Kind::VECTORS_CIPHERTEXTS => {
            let (params, rows) = vectors::survey(&mut open()?).in_file(path)?;
            (params, vec![("rows", rows.into())])
        }
        _ => return Ok(vec![("objects", count_objects(open()?, len).in_file(path)?.into())]),
    };
    let shared: Fields = vec![
        ("scheme", params.scheme().to_string().into()),
        ("length", params.length().into()),
        ("max_x", number(params.max_x())),
        ("max_y", number(params.max_y())),
        ("decimals", params.decimals().into()),
    ];
    Ok([shared, own].concat())
}
