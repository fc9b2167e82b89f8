//! The requests and the replies.

use std::fmt;

use biometric::cosine::{Proof, Verifier};
use envelope::{Envelope, Id, SealingKey, VerifyingKey};
use fe_core::stored::{Field, Reader, Writer, choice, records, stored};
use fe_core::{Error, Kind, Stored};
use zeroize::Zeroizing;

use super::account::Account;
use super::codec::{LIMITS, messages};
use super::invitation::InvitationFault;
use super::limits::{MAX_REPLY_LEN, MAX_REQUEST_LEN};
use super::trust::Credentials;

pub(crate) const ENROL_ROUTE: &str = "/v1/enrol";
pub(crate) const BEGIN_ROUTE: &str = "/v1/login/begin";
pub(crate) const PROVE_ROUTE: &str = "/v1/login/prove";
pub(crate) const COMMAND_ROUTE: &str = "/v1/command";

/// What to send to the server: `POST` the body to the route, as `application/octet-stream`.
#[derive(Clone)]
pub struct Request {
    pub(crate) route: &'static str,
    pub(crate) body: Vec<u8>,
}

impl Request {
    pub(crate) fn new(route: &'static str, body: &impl Stored) -> Self {
        Self { route, body: body.to_bytes() }
    }

    /// The path, which follows the server's URL.
    pub fn route(&self) -> &'static str {
        self.route
    }

    /// The bytes to send.
    pub fn body(&self) -> &[u8] {
        &self.body
    }
}

impl fmt::Debug for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Request({}, {} bytes)", self.route, self.body.len())
    }
}

records! {
    /// From a new device, sealed.
    pub(crate) struct Enrol {
        pub(crate) ticket: Envelope,
        pub(crate) name: String,
        pub(crate) verifier: Verifier,
    }

    /// From a device, which commits to its ciphertext before it sees the coin.
    pub(crate) struct Begin {
        pub(crate) counter: u64,
        pub(crate) hash: [u8; 32],
    }

    /// From a device, sealed.
    pub(crate) struct Prove {
        /// Names the attempt. If a restored database tossed again for one ciphertext, an honest proof
        /// would otherwise be judged against the wrong coin, and revoke its device.
        pub(crate) coin: [u8; 32],
        /// Used for this login alone, so that only its sender can read the token.
        pub(crate) token_key: SealingKey,
        pub(crate) proof: Proof,
    }

    /// From the operator.
    pub(crate) struct Command {
        /// Lets one action be ordered twice in a second.
        pub(crate) nonce: [u8; 16],
        pub(crate) action: Action,
    }

    /// From the server. The request's digest covers all of it, such as a counter and a hash.
    pub(crate) struct Answered {
        pub(crate) request: [u8; 32],
        pub(crate) answer: Answer,
    }
}

choice! {
    pub(crate) enum Action {
        List { account: String } = 0,
        Unlock { account: String } = 1,
        Revoke { account: String, devices: Vec<Id> } = 2,
        Restore { epoch: u64, revoked: Vec<Id> } = 3,
    }
}

choice! {
    pub(crate) enum Answer {
        Enrolled { name: String } = 0,
        NotEnrolled { fault: InvitationFault } = 1,
        Coin { coin: [u8; 32] } = 2,
        Accepted { token: Box<Envelope> } = 3,
        Rejected = 4,
        Locked = 5,
        Revoked = 6,
        Copied = 7,
        Wait { seconds: u64 } = 8,
        Closed = 9,
        Done { account: Account } = 10,
    }
}

/// From the server, sealed: a JSON Web Token.
pub(crate) struct Session(pub(crate) Zeroizing<String>);

impl Field for Session {
    fn write(&self, body: &mut Writer<'_>) {
        body.counted_bytes(self.0.as_bytes());
    }

    fn read(body: &mut Reader<'_>) -> Result<Self, Error> {
        let token = String::from_utf8(Vec::read(body)?).ok().map(Zeroizing::new);
        // It will be put in headers and printed.
        let token = token.filter(|token| token.bytes().all(|byte| byte.is_ascii_graphic()));
        token.map(Self).ok_or(Error::invalid("a token is not printable ASCII"))
    }
}

messages!(
    Enrol = LOGIN_ENROL,
    Begin = LOGIN_BEGIN,
    Prove = LOGIN_PROVE,
    Command = LOGIN_COMMAND,
    Answered = LOGIN_ANSWER,
    Session = LOGIN_TOKEN,
);

/// An [`Enrol`] with its signer's key, which the server doesn't know yet.
pub(crate) struct Application {
    pub(crate) key: VerifyingKey,
    pub(crate) enrol: Envelope,
}

stored!(Application { key, enrol }, Kind::LOGIN_APPLICATION, MAX_REQUEST_LEN, LIMITS);

/// An [`Answered`], with its signer's credentials if the request named older keys.
pub(crate) struct Reply {
    pub(crate) credentials: Option<Credentials>,
    pub(crate) answer: Envelope,
}

stored!(Reply { credentials, answer }, Kind::LOGIN_REPLY, MAX_REPLY_LEN, LIMITS);
