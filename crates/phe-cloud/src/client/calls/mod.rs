//! The methods of `Client`.

pub(crate) mod grants;
pub(crate) mod groups;
pub(crate) mod queries;
pub(crate) mod recovery;
pub(crate) mod shared;
pub(crate) mod streams;
pub(crate) mod view;
