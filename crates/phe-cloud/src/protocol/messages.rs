//! What client and server say to each other.
//!
//! A request is a [`Signed`](super::signed::Signed) envelope that is addressed to its route, and
//! holds a nonce and then one of these. Every one of them can be repeated without harm.

use ec_phe::Split;
use envelope::Id;
use fe_core::SetupId;
use fe_core::stored::{FRAME_LEN, Kind};

use super::field::{Blob, Codec, choice, records, stored};
use super::limits::MAX_MESSAGE_LEN;

pub(crate) const DEPLOYMENT_ROUTE: &str = "/v1/deployment";

pub(crate) trait Request: Codec {
    const ROUTE: &'static str;
    type Reply: Codec;

    fn recipient() -> Id {
        Id::derive("cloud route", Self::ROUTE.as_bytes())
    }
}

macro_rules! routes {
    ($($route:literal: $request:ty => $reply:ty;)*) => {$(
        impl Request for $request {
            const ROUTE: &'static str = $route;
            type Reply = $reply;
        }
    )*};
}

routes! {
    "/v1/configure": Configure => ();
    "/v1/stream": GetStream => Option<StreamState>;
    "/v1/delete-stream": DeleteStream => ();
    "/v1/append": Append => ();
    "/v1/delete": Delete => u64;
    "/v1/sums": Sums => Vec<Total>;
    "/v1/readings": Readings => ReadingsPage;
    "/v1/close-buckets": CloseBuckets => u64;
    "/v1/closed-buckets": ClosedBuckets => BucketsPage;
    "/v1/offers": Offers => OffersPage;
    "/v1/group": GetGroup => GroupState;
    "/v1/change-group": ChangeGroup => ();
}

/// A time, in a form that keeps its order within one epoch.
pub(crate) type Tag = [u8; 64];
/// A nonce, an encrypted time, and its authentication tag.
pub(crate) type SealedTime = [u8; 48];

choice! {
    /// How a stream's values are encrypted.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    #[non_exhaustive]
    pub enum Mode {
        /// For the owner alone. It is many times faster and smaller.
        Standard = 0,
        /// The cloud can re-encrypt results for the people whom the owner chooses.
        Sharing = 1,
    }
}

choice! {
    /// What a grant lets its holder ask for.
    pub(crate) enum Scope {
        /// Anything within the span of each epoch.
        Readings { spans: Vec<Span> } = 0,
        /// The closed buckets with these labels, ends included.
        Buckets { first: i64, last: i64 } = 1,
    }
}

records! {
    /// The body of every answer but a refusal.
    pub(crate) struct Reply {
        pub(crate) body: Blob,
    }

    /// A range of one epoch's tags, ends included.
    #[derive(Clone, Copy)]
    pub(crate) struct Span {
        pub(crate) first: Tag,
        pub(crate) last: Tag,
    }

    /// What the cloud knows of a stream, and never changes.
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub(crate) struct Settings {
        pub(crate) mode: Mode,
        pub(crate) split: Split,
        /// The fewest readings of a closed bucket, if the stream has a grid.
        pub(crate) min_count: Option<u64>,
    }

    /// Replaces a stream's keys and grants, all at once. So a revocation and its new epoch, or a
    /// re-key and its new tokens, are never half done.
    pub(crate) struct Configure {
        pub(crate) stream: Id,
        /// The revision that the cloud must hold. `None` creates the stream.
        pub(crate) base: Option<Id>,
        pub(crate) revision: Id,
        /// It grows with each revision, and so tells an old cloud from an old key file.
        pub(crate) serial: u64,
        pub(crate) settings: Settings,
        /// Each epoch's public key.
        pub(crate) keys: Vec<Blob>,
        /// Epochs in order, each with the token that moves it to its key above.
        pub(crate) rekeys: Vec<(u32, Blob)>,
        pub(crate) grants: Vec<CloudGrant>,
    }

    /// A grant, as the cloud holds it.
    pub(crate) struct CloudGrant {
        pub(crate) id: Id,
        /// A user or a group.
        pub(crate) grantee: Id,
        /// Of the group's key. 0 for a user.
        pub(crate) generation: u64,
        pub(crate) recipient: Blob,
        /// One for each epoch. They never leave the cloud.
        pub(crate) tokens: Vec<Blob>,
        pub(crate) scope: Scope,
        /// What the grantee needs to know, sealed.
        pub(crate) note: Blob,
    }

    pub(crate) struct GetStream {
        pub(crate) stream: Id,
    }

    /// How far the cloud has followed a stream's owner.
    pub(crate) struct StreamState {
        pub(crate) revision: Id,
        pub(crate) serial: u64,
        /// Each epoch's public key.
        pub(crate) keys: Vec<Blob>,
    }

    pub(crate) struct DeleteStream {
        pub(crate) stream: Id,
    }

    pub(crate) struct Append {
        pub(crate) stream: Id,
        pub(crate) batch: Id,
        /// A keyed hash of the readings, which tells a retry from a reused name.
        pub(crate) contents: Id,
        /// The key that the newest epoch must have.
        pub(crate) key: SetupId,
        pub(crate) rows: Vec<(Tag, Row)>,
    }

    pub(crate) struct Row {
        pub(crate) time: SealedTime,
        pub(crate) value: Blob,
    }

    /// The reply is the number of readings deleted.
    pub(crate) struct Delete {
        pub(crate) stream: Id,
        /// The same in a retry, which mustn't delete what was appended in between.
        pub(crate) id: Id,
        /// One for each epoch.
        pub(crate) spans: Vec<Span>,
    }

    /// The stream that a query reads, and by what right.
    #[derive(Clone, Copy)]
    pub(crate) struct Target {
        pub(crate) stream: Id,
        /// How many epochs the client knows of. With fewer, a sum would miss readings.
        pub(crate) epochs: u32,
        /// A grant, and the stream's revision when it was fetched. `None` for the owner.
        pub(crate) grant: Option<(Id, Id)>,
    }

    pub(crate) struct Sums {
        pub(crate) target: Target,
        pub(crate) counts_only: bool,
        /// For each range, the span of each epoch.
        pub(crate) ranges: Vec<Vec<Span>>,
    }

    pub(crate) struct Total {
        pub(crate) count: u64,
        /// For the owner, each epoch that has readings, and their sum. For a grantee, one sum.
        pub(crate) sums: Vec<(u32, Blob)>,
    }

    pub(crate) struct Readings {
        pub(crate) target: Target,
        pub(crate) epoch: u32,
        pub(crate) span: Span,
        /// Where the page starts. Empty at first.
        pub(crate) from: Blob,
    }

    pub(crate) struct ReadingsPage {
        pub(crate) rows: Vec<Row>,
        pub(crate) next: Option<Blob>,
    }

    /// The reply is how many of these buckets are now closed.
    pub(crate) struct CloseBuckets {
        pub(crate) stream: Id,
        /// Each bucket's label, and its span in each epoch.
        pub(crate) buckets: Vec<(i64, Vec<Span>)>,
    }

    pub(crate) struct ClosedBuckets {
        pub(crate) target: Target,
        pub(crate) first: i64,
        pub(crate) last: i64,
    }

    pub(crate) struct BucketsPage {
        pub(crate) buckets: Vec<(i64, Total)>,
        pub(crate) next: Option<i64>,
    }

    /// Asks for one owner's grants to the caller and to the caller's groups.
    pub(crate) struct Offers {
        pub(crate) owner: Id,
        /// The stream and the grant at which the page starts.
        pub(crate) from: (Id, Id),
    }

    pub(crate) struct Offer {
        pub(crate) stream: Id,
        pub(crate) grant: Id,
        pub(crate) revision: Id,
        pub(crate) grantee: Id,
        pub(crate) generation: u64,
        pub(crate) note: Blob,
    }

    pub(crate) struct OffersPage {
        pub(crate) offers: Vec<Offer>,
        pub(crate) next: Option<(Id, Id)>,
        /// Some groups of the caller's that someone has left, and that await a new key.
        pub(crate) keyless_groups: Vec<Id>,
    }

    pub(crate) struct GetGroup {
        pub(crate) group: Id,
    }

    pub(crate) struct GroupState {
        pub(crate) log: Vec<Blob>,
        /// The group's keys, sealed to the caller, if the caller is a member.
        pub(crate) keys: Option<Blob>,
    }

    pub(crate) struct ChangeGroup {
        pub(crate) group: Id,
        pub(crate) entry: Blob,
        /// The group's keys, sealed to each member who lacks them after this entry.
        pub(crate) keys: Vec<(Id, Blob)>,
    }
}

stored!(Reply, Kind::CLOUD_REPLY, MAX_MESSAGE_LEN - FRAME_LEN, super::limits::LIMITS);
