//! Why a client or a key refused.

/// Why a client refused to encrypt, or a key to decrypt. Clients are counted from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A client was asked to encrypt for an earlier round, or another vector for its last one.
    #[error("client {client} can't encrypt this for round {round}: it has used round {last}")]
    #[non_exhaustive]
    RoundUsed {
        /// The client.
        client: usize,
        /// The round asked for.
        round: u64,
        /// The last round that it encrypted for.
        last: u64,
    },
    /// A round lacks a client's ciphertext.
    #[error("the ciphertext of client {client} is missing")]
    #[non_exhaustive]
    MissingClient {
        /// The first such client.
        client: usize,
    },
    /// A round has two ciphertexts from one client.
    #[error("client {client} has more than one ciphertext")]
    #[non_exhaustive]
    RepeatedClient {
        /// The first such client.
        client: usize,
    },
    /// The ciphertexts are from different rounds.
    #[error(
        "the ciphertext of client {client} is for round {found}, but the first is for round {expected}"
    )]
    #[non_exhaustive]
    MixedRounds {
        /// The first client whose round differs.
        client: usize,
        /// The round of the first ciphertext.
        expected: u64,
        /// That client's round.
        found: u64,
    },
    /// A vector, a ciphertext or a result doesn't fit the setup. The error about an entry that is
    /// out of bounds carries its value, so don't send it to another party.
    #[error(transparent)]
    Scheme(#[from] fe_core::Error),
}
