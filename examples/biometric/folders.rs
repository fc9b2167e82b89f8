//! The commands that keep each side's state in a folder.
//!
//! Whoever runs them is the operator, so the operator's key is in the server's folder. A service
//! would keep it elsewhere.

use std::path::Path;

use biometric::{Account, Device, Id, Operator, Policy, Server, ServerKeys, Template};
use fe_core::Stored;
use platform::console::{InFile, Result};
use serde_json::json;

use crate::folder::Folder;
use crate::protocol::{self, ACCOUNT, SERVER_NAME};
use crate::report::Report;
use crate::store::FolderStore;

const OPERATOR_FILE: &str = "operator.key";
const SERVER_FILE: &str = "server.key";
const DEVICE_PREFIX: &str = "device-";

/// Named after the enrolment, so that a crash in a replacement leaves whichever the server has.
fn device_file(enrolment: Id) -> String {
    format!("{DEVICE_PREFIX}{enrolment}")
}

pub(crate) fn enrol(
    template: &Template,
    device: &Path,
    server: &Path,
    replace: bool,
) -> Result<Report> {
    let (device_folder, server_folder) = (Folder::create(device)?, Folder::create(server)?);
    let _locks = (server_folder.lock("server.lock")?, device_folder.lock("device.lock")?);
    let old_devices = device_folder.names(is_device_file)?;
    let occupied = "it already holds an enrolment; pass --replace to replace it";
    if !replace && !old_devices.is_empty() {
        return Err(occupied).in_file(device);
    }

    let rng = &mut rand::rng();
    let operator = load_or_create(&server_folder, OPERATOR_FILE, || Ok(Operator::generate(rng)))?;
    let keys = load_or_create(&server_folder, SERVER_FILE, || {
        Ok(ServerKeys::generate(SERVER_NAME, operator.verifying_key(), rng)?)
    })?;
    let server = Server::new(keys, Policy::default(), FolderStore(server_folder.clone()));
    if !replace && server.account(ACCOUNT)?.is_some() {
        return Err(occupied).in_file(server_folder.path());
    }

    let keep = |device: &Device| device_folder.save(&device_file(device.enrolment_id()), device);
    let (device, sizes) = protocol::enrol(&operator, &server, template, keep)?;
    old_devices.iter().try_for_each(|name| device_folder.remove(name))?;

    let (id, valid, needed) =
        (device.enrolment_id(), template.valid_bits(), Policy::default().min_overlap());
    let mut text = format!(
        "Enrolled as {id}, with {valid} valid bits. The device keeps {} bytes, and sent {}.",
        sizes.device_bytes, sizes.message_bytes
    );
    if valid < needed {
        text += &format!(
            "\nA login needs {needed} valid bits, so none will match: capture the eye again."
        );
    }
    let json = json!({
        "enrolment": id.to_string(),
        "valid_bits": valid,
        "device_bytes": sizes.device_bytes,
        "message_bytes": sizes.message_bytes,
    });
    Ok(Report::success(text, json))
}

/// The server, and the device that it has enrolled.
pub(crate) fn load(device: &Path, server: &Path) -> Result<(Server<FolderStore>, Device)> {
    let (server, account) = load_server(server)?;
    let name = device_file(account.enrolment_id());
    let missing = format!("it has no {name}, the device that this server has enrolled");
    Ok((server, Folder::new(device).load(&name)?.ok_or(missing).in_file(device)?))
}

pub(crate) fn unlock(server: &Path) -> Result<Report> {
    let (server, account) = load_server(server)?;
    server.unlock(ACCOUNT)?;
    let cleared = account.failures();
    Ok(Report::success(
        format!("Unlocked. Failed logins cleared: {cleared}."),
        json!({"unlocked": true, "cleared": cleared}),
    ))
}

fn load_server(path: &Path) -> Result<(Server<FolderStore>, Account)> {
    let (folder, missing) =
        (Folder::new(path), "it holds no server with an enrolment; run `biometric enrol` first");
    let keys = folder.load(SERVER_FILE)?.ok_or(missing).in_file(path)?;
    let server = Server::new(keys, Policy::default(), FolderStore(folder));
    let account = server.account(ACCOUNT)?.ok_or(missing).in_file(path)?;
    Ok((server, account))
}

fn load_or_create<T: Stored>(
    folder: &Folder,
    name: &str,
    create: impl FnOnce() -> Result<T>,
) -> Result<T> {
    if let Some(object) = folder.load(name)? {
        return Ok(object);
    }
    let object = create()?;
    folder.save(name, &object)?;
    Ok(object)
}

/// Tells this program's files from a user's own, which it must not remove.
fn is_device_file(name: &str) -> bool {
    let id = name.strip_prefix(DEVICE_PREFIX);
    id.is_some_and(|id| id.len() == 32 && id.bytes().all(|digit| digit.is_ascii_hexdigit()))
}
