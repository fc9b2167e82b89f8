//! The commands that keep each side's state in a folder.
//!
//! Whoever runs them is the operator, so the operator's key is in the server's folder. A service
//! would keep it elsewhere.
//!
//! Each command first clears what a killed one left. If that fails the command still runs, and the
//! cause goes to `warnings`.

use std::path::Path;

use biometric::{
    Account, Device, Error, FileStore, Id, MessageError, Operator, Policy, Server, ServerKeys,
    Store, Stored, Template,
};
use platform::console::{Failure, InFile, Result};
use platform::fs::Lock;
use serde_json::json;

use crate::folder::{Folder, OPERATOR_FILE, SERVER_FILE, device_file};
use crate::leftovers;
use crate::protocol::{self, ACCOUNT, SERVER_NAME};
use crate::report::Report;

// Whoever takes both takes the server's first.
const SERVER_LOCK: &str = "server.lock";
const DEVICE_LOCK: &str = "device.lock";

pub(crate) fn enrol(
    template: &Template,
    device: &Path,
    server: &Path,
    replace: bool,
    warnings: &mut Vec<Failure>,
) -> Result<Report> {
    check_sides(device, server)?;
    let (device_folder, server_folder) = (Folder::create(device)?, Folder::create(server)?);
    let _locks = (server_folder.lock(SERVER_LOCK)?, device_folder.lock(DEVICE_LOCK)?);
    let store = FileStore::open(server)?;
    let current = store.account(ACCOUNT)?.map(|account| account.enrolment_id());
    let clear = |current: Option<Id>| {
        clear_server(&server_folder, current.map(|_| &store))?;
        device_folder.remove_all(&leftovers::of_device(&device_folder, current)?)
    };
    // If this fails, the one after the enrolment reports it.
    let _ = clear(current);

    let old_devices = leftovers::devices(&device_folder)?;
    let occupied = "it already holds an enrolment; pass --replace to replace it";
    if !replace && !old_devices.is_empty() {
        return Err(occupied).in_file(device);
    }
    if !replace && current.is_some() {
        return Err(occupied).in_file(server);
    }

    let (operator, keys) = load_or_create_keys(&server_folder)?;
    let server = Server::new(keys, Policy::default(), store.clone());
    let keep = |device: &Device| device_folder.save(&device_file(device.enrolment_id()), device);
    let (device, sizes) = protocol::enrol(&operator, &server, template, keep)
        .map_err(|error| blame_operator(error, &server_folder))?;
    device_folder.remove_all(&old_devices)?;
    let (id, valid) = (device.enrolment_id(), template.valid_bits());
    warnings.extend(clear(Some(id)).err());

    let text = format!(
        "Enrolled as {id}, with {valid} valid bits. The device keeps {} bytes, and sent {}.",
        sizes.device_bytes, sizes.message_bytes
    );
    let json = json!({
        "enrolment": id.to_string(),
        "valid_bits": valid,
        "device_bytes": sizes.device_bytes,
        "message_bytes": sizes.message_bytes,
    });
    Ok(Report::success(text, json))
}

/// The server, and the device that it has enrolled.
pub(crate) fn load(
    device: &Path,
    server: &Path,
    warnings: &mut Vec<Failure>,
) -> Result<(Server<FileStore>, Device)> {
    check_sides(device, server)?;
    let (folder, keys_path) = (Folder::new(device), server.join(SERVER_FILE));
    let (server, account, _lock) = load_server(server, warnings)?;
    let (current, ours) = (account.enrolment_id(), server.contact().setup_id());
    // A folder with nothing to clear may be read-only, so it is locked only if there is something.
    let clear = || {
        if leftovers::of_device(&folder, Some(current))?.is_empty() {
            return Ok(());
        }
        let _lock = folder.lock(DEVICE_LOCK)?;
        folder.remove_all(&leftovers::of_device(&folder, Some(current))?)
    };
    warnings.extend(clear().err());

    let name = device_file(current);
    let Some(found) = folder.load::<Device>(&name)? else {
        let other = leftovers::devices(&folder).unwrap_or_default().pop();
        let cause = match other.map(|other| folder.load::<Device>(&other)).transpose()?.flatten() {
            None => "",
            Some(other) if other.setup_id() == ours => {
                "this device's enrolment was replaced, or never finished; \
                 run `biometric enrol --replace` to use it again: "
            }
            Some(_) => "this device was enrolled with another server: ",
        };
        let missing = format!("it has no {name}, the device that this server has enrolled");
        return Err(format!("{cause}{missing}")).in_file(device);
    };
    if found.enrolment_id() != current {
        let cause = "it holds another enrolment's keys than its name says: files were swapped";
        return Err(cause).in_file(&device.join(name));
    }
    if found.setup_id() != ours {
        let cause = "these keys come from another server than the one that enrolled the device";
        return Err(cause).in_file(&keys_path);
    }
    Ok((server, found))
}

pub(crate) fn unlock(server: &Path, warnings: &mut Vec<Failure>) -> Result<Report> {
    let (server, account, _lock) = load_server(server, warnings)?;
    server.unlock(ACCOUNT)?;
    let cleared = account.failures();
    Ok(Report::success(
        format!("Unlocked. Failed logins cleared: {cleared}."),
        json!({"unlocked": true, "cleared": cleared}),
    ))
}

/// The server, its account, and the lock that keeps an enrolment from changing either.
fn load_server(
    path: &Path,
    warnings: &mut Vec<Failure>,
) -> Result<(Server<FileStore>, Account, Lock)> {
    let folder = Folder::new(path);
    let empty = "it holds no server with an enrolment; run `biometric enrol` first";
    if !path.is_dir() {
        return Err(empty).in_file(path);
    }
    let store = FileStore::open(path)?;
    let keys = match folder.load(SERVER_FILE)? {
        Some(keys) => keys,
        None if store.account(ACCOUNT)?.is_none() => return Err(empty).in_file(path),
        None => {
            let cause = "it is missing; restore it, or run `biometric enrol --replace`";
            return Err(cause).in_file(&path.join(SERVER_FILE));
        }
    };
    let lock = folder.lock(SERVER_LOCK)?;
    let account = store.account(ACCOUNT)?.ok_or(empty).in_file(path)?;
    warnings.extend(clear_server(&folder, Some(&store)).err());
    Ok((Server::new(keys, Policy::default(), store), account, lock))
}

/// Give the store only if it has the account. Without that, nothing shows which enrolment is in use.
fn clear_server(folder: &Folder, store: Option<&FileStore>) -> Result<()> {
    folder.remove_all(&leftovers::of_server(folder)?)?;
    store.map_or(Ok(()), FileStore::clear_leftovers)
}

fn check_sides(device: &Path, server: &Path) -> Result<()> {
    let is_server = |path: &Path| path.join(SERVER_FILE).exists();
    let has_device = leftovers::devices(&Folder::new(server)).is_ok_and(|names| !names.is_empty());
    if is_server(device) && !is_server(server) && has_device {
        let cause = "it holds no server but a device: --device and --server are swapped";
        return Err(cause).in_file(server);
    }
    Ok(())
}

fn load_or_create_keys(folder: &Folder) -> Result<(Operator, ServerKeys)> {
    let rng = &mut rand::rng();
    let (operator, keys) = (folder.load(OPERATOR_FILE)?, folder.load(SERVER_FILE)?);
    let operator = match operator {
        Some(operator) => operator,
        // The server's keys trust one operator, so a fresh one would be of no use.
        None if keys.is_some() => {
            let cause = "it is missing, and only that key can authorise an enrolment on this \
                         server; restore it, or enrol with a new --server folder";
            return Err(cause).in_file(&folder.path().join(OPERATOR_FILE));
        }
        None => folder.keep(OPERATOR_FILE, Operator::generate(rng))?,
    };
    let keys = match keys {
        Some(keys) => keys,
        None => {
            let keys = ServerKeys::generate(SERVER_NAME, operator.verifying_key(), rng)?;
            folder.keep(SERVER_FILE, keys)?
        }
    };
    Ok((operator, keys))
}

/// Names the two files, if the server's keys don't trust the operator's.
fn blame_operator(error: Failure, folder: &Folder) -> Failure {
    match error.downcast_ref() {
        Some(Error::Unauthorised(MessageError::WrongSender { .. })) => format!(
            "{}: {OPERATOR_FILE} is not the operator's key that {SERVER_FILE} trusts: \
             one of them comes from another server",
            folder.path().display()
        )
        .into(),
        _ => error,
    }
}
