//! `keyhole setup`, `encrypt`, `keygen` and `decrypt`, over the `vectors` library.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use fe_core::{Kind, Stored};
use files::matrix::{self, Format, Place, Rows, Writer};
use platform::console::{Failure, InFile, Result, say, warn};
use platform::fs::Lock;
use serde_json::json;
use vectors::{Error, FunctionKeys, MasterFile, MasterKey, Options, Params, PublicKey, ValueFault};
use zeroize::Zeroizing;

use crate::input::KeyFile;
use crate::output::Replace;
use crate::printer::{Printer, SPOOL_LEN, counted, number, print_all};
use crate::{input, interrupt, progress};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Setup(Setup),
    Encrypt(Encrypt),
    Keygen(Keygen),
    Decrypt(Decrypt),
}

/// Make a master key and a public key, for weighted sums (inner products) of encrypted vectors
#[derive(clap::Args)]
#[command(after_help = "Example:
  keyhole setup --length 384 --max-x 1 --max-y 1 --decimals 3 --master master.key --public public.key
  keyhole setup --length 384 --max-x 1 --max-y 1 --decimals 3 --scheme hiding --master master.key")]
pub(crate) struct Setup {
    /// The number of values in a vector
    #[arg(long, value_name = "N")]
    length: usize,
    /// Each value of the data must lie within ±X
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    max_x: f64,
    /// Each weight must lie within ±Y
    #[arg(long, value_name = "Y", allow_negative_numbers = true)]
    max_y: f64,
    /// Round data and weights to this many decimals, up to 9; without it a fraction is an error
    #[arg(long, value_name = "D")]
    decimals: Option<u32>,
    /// The budget: the most linearly independent keys that `keygen` will ever make. With `hiding`,
    /// every key counts [default: half the length, rounded up]
    #[arg(long, value_name = "K")]
    max_keys: Option<usize>,
    /// The encryption scheme
    #[arg(long, default_value = "lattice")]
    scheme: Scheme,
    /// Where to write the master key, which makes keys and can decrypt everything
    #[arg(long, value_name = "FILE")]
    master: PathBuf,
    /// Where to write the public key, which encrypts; every scheme but `hiding` needs it
    #[arg(long, value_name = "FILE")]
    public: Option<PathBuf>,
    #[command(flatten)]
    replace: Replace,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Scheme {
    /// Post-quantum, and fast for many rows, with a large public key
    Lattice,
    /// Small keys, and much more time for each value
    Curve,
    /// Keys hide their weights, and the master key encrypts; the slowest
    Hiding,
}

/// Encrypt the rows of a CSV or .npy file
#[derive(clap::Args)]
#[command(after_help = "Example:
  keyhole encrypt embeddings.npy --key public.key --out embeddings.enc")]
pub(crate) struct Encrypt {
    /// A CSV or .npy file with a vector in each row
    vectors: PathBuf,
    /// The public key, or for the scheme `hiding` the master key
    #[arg(long, value_name = "FILE")]
    key: PathBuf,
    /// Where to write the ciphertexts
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    #[command(flatten)]
    csv: matrix::Arguments,
    #[command(flatten)]
    replace: Replace,
}

/// Make a function key for each row of weights, within the master key's budget
#[derive(clap::Args)]
#[command(after_help = "Example:
  keyhole keygen query.npy --master master.key --out query.key

A function key reveals its weighted sum of every encrypted vector. Look at the weights before you
make one, since the budget only stops solving by linear algebra: weights such as (1000, 1) reveal
two small values at once.")]
pub(crate) struct Keygen {
    /// A CSV or .npy file with weights in each row
    weights: PathBuf,
    /// The master key. This file is updated, to count the keys against its budget
    #[arg(long, value_name = "FILE")]
    master: PathBuf,
    /// Where to write the keys
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    #[command(flatten)]
    csv: matrix::Arguments,
    #[command(flatten)]
    replace: Replace,
}

/// Compute the weighted sum of each encrypted row, for each function key
///
/// The results have a row for each encrypted row, and a column for each key. Without --out or --json
/// they are printed as CSV.
#[derive(clap::Args)]
#[command(after_help = "Example:
  keyhole decrypt embeddings.enc --key query.key --out scores.npy")]
pub(crate) struct Decrypt {
    /// The file that `encrypt` wrote
    ciphertexts: PathBuf,
    /// The file that `keygen` wrote
    #[arg(long, value_name = "FILE")]
    key: PathBuf,
    /// Where to write the results: an array if the name ends in .npy, and otherwise CSV
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    replace: Replace,
}

pub(crate) fn run(command: Command, printer: Printer) -> Result<()> {
    match command {
        Command::Setup(arguments) => setup(&arguments, printer),
        Command::Encrypt(arguments) => encrypt(&arguments, printer),
        Command::Keygen(arguments) => keygen(&arguments, printer),
        Command::Decrypt(arguments) => decrypt(&arguments, printer),
    }
}

fn setup(arguments: &Setup, printer: Printer) -> Result<()> {
    let &Setup { length, max_x, max_y, replace, .. } = arguments;
    let mut options = Options::new(length, max_x, max_y).with_scheme(match arguments.scheme {
        Scheme::Lattice => vectors::Scheme::Lattice,
        Scheme::Curve => vectors::Scheme::Curve,
        Scheme::Hiding => vectors::Scheme::Hiding,
    });
    options = arguments.decimals.map_or(options, |decimals| options.with_decimals(decimals));
    options = arguments.max_keys.map_or(options, |max_keys| options.with_max_keys(max_keys));
    match (arguments.scheme == Scheme::Hiding, &arguments.public) {
        (true, Some(_)) => return Err(format!("{}; leave out --public", Error::NoPublicKey).into()),
        (false, None) => return Err("--public <FILE> is required for this scheme".into()),
        _ => {}
    }
    let master = MasterKey::new(options, &mut rand::rng())?;
    let master_file = replace.secret(&arguments.master, arguments.public.as_deref().as_slice())?;

    let (mut public_file, mut public_bytes) = (None, None);
    let mut advice = "It also encrypts, since this scheme has no public key.".to_owned();
    if let Some(path) = &arguments.public {
        let file = public_file.insert(replace.public(path, &[&arguments.master])?);
        let _spinner = progress::spinner("making the public key");
        let public = master.public_key()?;
        file.store(&public)?;
        let bytes = public_bytes.insert(public.stored_len());
        advice = format!("Give {} ({bytes} bytes) to whoever encrypts.", path.display());
    }
    // A `keygen` that is under way would put the old master key back.
    let old = Some(master_file.target()).filter(|path| path.exists());
    let _lock = old.map(Lock::wait_beside).transpose().in_file(&arguments.master)?;
    // The master key is first, so that no public key exists without it.
    interrupt::put_off(|| {
        master_file.save(&master)?;
        public_file.map_or(Ok(()), |file| file.finish())
    })?;

    let max_keys = master.max_keys();
    if max_keys >= length {
        warn("the budget is the whole length, so keys that it allows can open every value");
    }
    printer.print(
        json!({
            "setup": master.setup_id().to_string(),
            "max_keys": max_keys,
            "public_bytes": public_bytes,
        }),
        format!(
            "Keep {} secret: it makes keys, with a budget of {max_keys}.\n{advice}",
            arguments.master.display(),
        ),
    )
}

fn encrypt(arguments: &Encrypt, printer: Printer) -> Result<()> {
    let Encrypt { vectors, key, out, .. } = arguments;
    let mut output = arguments.replace.public(out, &[vectors, key])?;
    let (key_file, mut rng) = (KeyFile::open(key)?, rand::rng());
    let (public, master): (PublicKey, MasterKey);
    let (params, mut encryptor) = if key_file.kind() == Some(Kind::VECTORS_MASTER_KEY) {
        master = key_file.load()?;
        (master.params(), master.encryptor(&mut output, &mut rng).in_file(key)?)
    } else {
        public = key_file.load()?;
        (public.params(), public.encryptor(&mut output, &mut rng))
    };
    let mut rows = open_rows(vectors, params, &arguments.csv)?;

    let bar = progress::bar(rows.expected_rows(), "rows");
    let mut done: u64 = 0;
    while let Some(row) = rows.next_row()? {
        encryptor.push(row).map_err(|error| at_row(error, &rows, rows.place(), out))?;
        done += 1;
        if done.is_multiple_of(16) {
            rows.expected_rows().inspect(|&expected| bar.set_length(expected));
            bar.set_position(done);
        }
    }
    let count = encryptor.finish().in_file(out)?;
    output.finish()?;
    drop(bar);
    let text = format!("Encrypted {} to {}.", counted(count, "row"), out.display());
    printer.print(json!({ "rows": count }), text)
}

fn keygen(arguments: &Keygen, printer: Printer) -> Result<()> {
    let Keygen { weights, master, out, .. } = arguments;
    let output = arguments.replace.secret(out, &[weights, master])?;
    // The weights may come slowly, down a pipe, so they are read before the lock is taken.
    let params = MasterFile::params_at(master).in_file(master)?;
    let mut rows = open_rows(weights, &params, &arguments.csv)?;
    let (mut all, mut places) = (Zeroizing::new(Vec::new()), Vec::new());
    // One row too many is enough for the refusal.
    while all.len() <= params.max_keys_at_once() {
        let Some(row) = rows.next_row()?.map(<[f64]>::to_vec) else { break };
        params
            .check_weights(0, &row)
            .map_err(|error| at_row(error, &rows, rows.place(), master))?;
        all.push(row);
        places.push(rows.place());
    }

    let spinner = progress::spinner("making keys");
    let mut file = MasterFile::open(master).in_file(master)?;
    // Once the budget is spent, Ctrl-C should not lose the keys.
    let keys = interrupt::put_off(|| {
        let keys = file.key_gen(&all, &mut rand::rng()).map_err(|error| match error {
            Error::OverBudget { row, used, max_keys, .. } => {
                let cause = over_budget(master, &params, used, max_keys);
                Failure::from(rows.error(places[row as usize], None, cause))
            }
            Error::BadValue { row, .. } => at_row(error, &rows, places[row as usize], master),
            Error::TooManyKeys { limit, .. } => rows.error(places[limit], None, error).into(),
            _ => format!("{}: {error}", master.display()).into(),
        })?;
        output.save(&keys).map(|()| keys)
    })?;
    drop(spinner);

    let (count, used, max_keys) = (keys.count(), file.key().keys_used(), file.key().max_keys());
    printer.print(
        json!({
            "keys": count,
            "keys_used": used,
            "max_keys": max_keys,
            "max_error": number(keys.max_error()),
        }),
        format!(
            "Wrote {} to {}. The master key has used {used} of its budget of {max_keys}.",
            counted(count as u64, "key"),
            out.display(),
        ),
    )
}

fn decrypt(arguments: &Decrypt, printer: Printer) -> Result<()> {
    let Decrypt { ciphertexts, key, out, .. } = arguments;
    let start = |out: &PathBuf| arguments.replace.secret(out, &[ciphertexts, key]);
    let mut output = out.as_ref().map(start).transpose()?;
    let keys: FunctionKeys = input::load(key)?;
    let (columns, decimals) = (keys.count(), keys.params().result_decimals());

    // A cut shows only at the file's end, and no result is printed before that is known.
    let mut spool = tempfile::spooled_tempfile(SPOOL_LEN);
    let (spool_folder, mut writers) = (std::env::temp_dir(), Vec::new());
    if let Some((output, path)) = output.as_mut().zip(out.as_ref()) {
        writers.push((Writer::new(output, Format::for_name(path), columns, decimals), path));
    }
    if printer.json || out.is_none() {
        let format = if printer.json { Format::Json } else { Format::Csv };
        writers.push((Writer::new(&mut spool, format, columns, decimals), &spool_folder));
    }

    let file = File::open(ciphertexts).in_file(ciphertexts)?;
    let bar = progress::bytes(file.metadata().ok().filter(|m| m.is_file()).map(|m| m.len()));
    let mut rows = 0;
    for results in keys.decrypt(bar.wrap_read(file)) {
        let results = results.map_err(|error| match error {
            Error::ForeignSetup => {
                let (key, ciphertexts) = (key.display(), ciphertexts.display());
                format!("{key}: this key is from another setup than {ciphertexts}")
            }
            _ => format!("{}: {error}", ciphertexts.display()),
        })?;
        rows += results.rows() as u64;
        for (writer, path) in &mut writers {
            writer.write(results.units()).in_file(path)?;
        }
    }
    writers.into_iter().try_for_each(|(writer, path)| writer.finish().in_file(path))?;
    output.map_or(Ok(()), |output| output.finish())?;
    drop(bar);

    let max_error = number(keys.max_error());
    let accuracy = match keys.params().decimals() {
        None => "The results are exact.".to_owned(),
        Some(_) => format!("Rounding has changed no result by more than {max_error}."),
    };
    spool.rewind().in_file(&spool_folder)?;
    if printer.json {
        let end = format!(",\"max_error\":{max_error}}}\n");
        print_all(&mut b"{\"results\":".chain(spool).chain(end.as_bytes()))
    } else if let Some(out) = out {
        let (rows, keys) = (counted(rows, "row"), counted(columns as u64, "key"));
        say(format!("Wrote the results of {rows} for {keys} to {}. {accuracy}", out.display()))
    } else {
        print_all(&mut spool)?;
        if keys.params().decimals().is_some() {
            // Standard output is the CSV file, and nothing else.
            let _ = writeln!(io::stderr(), "{accuracy}");
        }
        Ok(())
    }
}

fn open_rows(path: &Path, params: &Params, arguments: &matrix::Arguments) -> Result<Rows> {
    let rows = Rows::open(path, params.length(), params.decimals().unwrap_or(0), arguments)?;
    if let Some(shape) = rows.shape().filter(|shape| shape.len() > 2) {
        return Err(format!("its shape is {shape:?}, but rows have two dimensions")).in_file(path);
    }
    rows.warnings().iter().for_each(warn);
    Ok(rows)
}

/// Says where in its file the row is that an error is about. Any other error is about `file`.
fn at_row(error: Error, rows: &Rows, place: Place, file: &Path) -> Failure {
    let (column, cause) = match error {
        Error::BadValue { column, fault: fault @ ValueFault::Fraction { .. }, .. } => {
            (Some(column), format!("{fault}; set up with --decimals"))
        }
        Error::BadValue { column, fault, .. } => (Some(column), fault.to_string()),
        _ => return format!("{}: {error}", file.display()).into(),
    };
    rows.error(place, column, cause).into()
}

fn over_budget(master: &Path, params: &Params, used: usize, max_keys: usize) -> String {
    let unit = if params.scheme() == vectors::Scheme::Hiding { "key" } else { "independent key" };
    let (file, budget) = (master.display(), counted(max_keys as u64, unit));
    let cause = format!("this key would pass {file}'s budget (--max-keys) of {budget}");
    format!("{cause}, so none was made; earlier keys have used {used}")
}
