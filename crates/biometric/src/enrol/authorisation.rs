//! The operator's consent to one enrolment.

use envelope::{Envelope, Freshness, Id};
use fe_core::stored::{FRAME_LEN, Kind, records, stored};

use super::application::Application;
use super::contact::Contact;
use crate::error::Error;
use crate::wire::{LIMITS, MAX_ENROLMENT_LEN, Message};

/// An authorisation lasts an hour, and the operator's clock may be five minutes ahead.
pub(crate) const VALIDITY: Freshness = Freshness::new(3600, 300);

records! {
    /// From the operator, by way of the device, to the server or a key server.
    pub(crate) struct Authorisation {
        pub(crate) application: Application,
        /// The enrolment that the account must have, or `None` for a new account.
        pub(crate) replaces: Option<Id>,
    }
}

impl Message for Authorisation {
    const KIND: Kind = Kind::IRIS_AUTHORISATION;
}

impl Authorisation {
    /// Checks that the operator of `server` signed `envelope` for it, but not its age. Also gives
    /// the time of signing.
    pub(crate) fn verify(envelope: &Envelope, server: &Contact) -> Result<(Self, u64), Error> {
        let route = server.route_from(server.operator.id(), Self::KIND);
        let verified =
            envelope.verify_archived(route, &server.operator).map_err(Error::Unauthorised)?;
        Ok((Self::from_body(verified.body())?, verified.time()))
    }

    pub(crate) fn check_age(signed: u64, now: u64) -> Result<(), Error> {
        VALIDITY.check(signed, now).map_err(Error::Unauthorised)
    }
}

/// A device's sealed message, behind the authorisation that says which key must have signed it.
/// The authorisation's digest is the seal's associated data.
pub(crate) struct Authorised {
    pub(crate) authorisation: Envelope,
    pub(crate) message: Envelope,
}

impl Authorised {
    /// The id of the enrolment that this message makes. It covers the keys and, through the
    /// authorisation, the enrolment before, so an account never returns to an earlier id.
    pub(crate) fn enrolment_id(&self) -> Id {
        let digests = [self.authorisation.digest(), self.message.digest()];
        Id::derive("iris enrolment", digests.as_flattened())
    }
}

stored!(
    Authorised { authorisation, message },
    Kind::IRIS_AUTHORISED,
    MAX_ENROLMENT_LEN - FRAME_LEN,
    LIMITS,
    setup = |sent| sent.authorisation.setup_id()
);
