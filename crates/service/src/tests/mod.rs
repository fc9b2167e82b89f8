//! What needs no service of Keyhole's. The cloud's tests cover the rest, on real databases.

mod http;

#[allow(deprecated, reason = "any provider will do")]
pub(crate) fn provider() -> std::sync::Arc<rustls::crypto::CryptoProvider> {
    rustls::crypto::ring::default_provider().into()
}
