//! A user's secrets, and the file that holds them. Nothing here talks to the cloud.

pub(crate) mod data_key;
pub(crate) mod inbox;
pub(crate) mod index;
pub(crate) mod key_file;
pub(crate) mod note;
pub(crate) mod owned;
