//! The device and the operator on a machine with files, a clock and a network.

mod device_folder;
mod operator_folder;
mod party_file;
mod transport;

pub use self::device_folder::DeviceFolder;
pub use self::operator_folder::OperatorFolder;
pub use self::transport::{Client, ClientOptions};
