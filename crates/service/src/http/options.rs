//! Where a server listens, and its limits.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

/// Where a server listens, and its limits.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The default is a free port on loopback.
    pub address: SocketAddr,
    /// The PEM files of a certificate chain and of its private key, for HTTPS.
    pub tls: Option<(PathBuf, PathBuf)>,
    /// Allows listening beyond loopback with no TLS.
    pub allow_plain_http: bool,
    /// How long a handshake, a request's head, or its body may take to arrive.
    pub read_timeout: Duration,
    /// The handlers that run at once.
    pub workers: usize,
    /// The bytes of one request's body.
    pub max_body_len: u32,
    /// The bytes of all the bodies over 64 KiB that are held at once. One always fits.
    pub body_memory: u32,
    /// The requests that one address may make in a minute.
    pub rate_limit: Option<NonZeroU32>,
    /// The proxies whose `X-Forwarded-For` is believed.
    pub trusted_proxies: Vec<Network>,
}

impl Options {
    /// The defaults, for bodies of up to `max_body_len` bytes.
    pub fn new(max_body_len: u32) -> Self {
        Self {
            address: (Ipv4Addr::LOCALHOST, 0).into(),
            tls: None,
            allow_plain_http: false,
            read_timeout: Duration::from_secs(30),
            workers: 16,
            max_body_len,
            body_memory: 64 << 20,
            rate_limit: None,
            trusted_proxies: Vec::new(),
        }
    }
}

/// The addresses that share their first bits with one address.
#[derive(Clone, Copy, Debug)]
pub struct Network {
    /// One address in it.
    pub address: IpAddr,
    /// The number of shared bits. More than the address has means all of them.
    pub prefix_len: u8,
}

/// Reads an address, or a network such as `10.0.0.0/8`.
impl FromStr for Network {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (address, bits) = text.split_once('/').map_or((text, None), |(a, b)| (a, Some(b)));
        let address = address.parse::<IpAddr>().map_err(|fault| fault.to_string())?;
        let all = if address.is_ipv4() { 32 } else { 128 };
        let bits = bits.map_or(Some(all), |bits| bits.parse().ok().filter(|&bits| bits <= all));
        let prefix_len =
            bits.ok_or_else(|| format!("the number of bits must be from 0 to {all}"))?;
        Ok(Self { address, prefix_len })
    }
}

impl Network {
    pub(super) fn contains(self, other: IpAddr) -> bool {
        let (shared, bits) = match (self.address, other) {
            (IpAddr::V4(a), IpAddr::V4(b)) => ((a.to_bits() ^ b.to_bits()).leading_zeros(), 32),
            (IpAddr::V6(a), IpAddr::V6(b)) => ((a.to_bits() ^ b.to_bits()).leading_zeros(), 128),
            _ => return false,
        };
        shared >= u32::from(self.prefix_len).min(bits)
    }
}
