//! Why a role refused.

use envelope::Id;

/// Why a message or an input was refused.
///
/// A client's errors about its own input can hold a value from it: don't send those to another party.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Bytes are malformed, a length is wrong, or a number is out of range.
    #[error(transparent)]
    Core(#[from] fe_core::Error),
    /// A message is forged or misdirected.
    #[error(transparent)]
    Message(#[from] envelope::Error),
    /// The budget of differential privacy is invalid or spent.
    #[error(transparent)]
    Budget(#[from] noise::Error),

    /// The committee doesn't have 3c + 1 members.
    #[error("a committee has 4, 7, 10, … or 256 members, not {members}")]
    #[non_exhaustive]
    CommitteeSize {
        /// Its size.
        members: usize,
    },
    /// A party is in the roster, or in the committee, twice.
    #[error("{role} {index} has the key of an earlier {role}")]
    #[non_exhaustive]
    RepeatedParty {
        /// Client or member.
        role: &'static str,
        /// Its second place, counted from 0.
        index: usize,
    },
    /// The group doesn't give a party the role that it acts in.
    #[error("{id} is not {role} of this group")]
    #[non_exhaustive]
    Stranger {
        /// The party.
        id: Id,
        /// What it had to be.
        role: &'static str,
    },

    /// The clip is not a usable number.
    #[error("the clip is {clip:?}, but must be from 1e-100 to 1e100")]
    #[non_exhaustive]
    BadClip {
        /// The clip.
        clip: f64,
    },
    /// A sum might not fit in 63 bits.
    #[error(
        "the round could overflow: {clients} clients × a bound of {bound}, with any noise, must be below 2^62"
    )]
    #[non_exhaustive]
    CouldOverflow {
        /// The size of the roster.
        clients: usize,
        /// The largest integer that a client could send.
        bound: u64,
    },
    /// An input or a setting doesn't suit the round's encoding.
    #[error("{reason}")]
    #[non_exhaustive]
    WrongEncoding {
        /// The rule.
        reason: &'static str,
    },
    /// A client's value is NaN.
    #[error("value {index}, counted from 0, is NaN")]
    #[non_exhaustive]
    NotANumber {
        /// The first such value.
        index: usize,
    },

    /// An announcement is for another roster, committee, minimum or budget.
    #[error("the round is for another group: its roster, committee, minimum or budget differs")]
    OtherGroup,
    /// A message is for another round, or for other settings of this one.
    #[error("the message is for another round, or for another descriptor of this round")]
    OtherDescriptor,
    /// The client was given another model than the one that the descriptor names.
    #[error("the round is for another model than this client was given")]
    OtherModel,
    /// The ledger is another party's.
    #[error("this ledger belongs to another party")]
    OtherLedger,
    /// The party has submitted in, or accepted another descriptor for, this round or a later one.
    #[error("round {round} is refused: this party has already taken part in round {last}")]
    #[non_exhaustive]
    RoundUsed {
        /// The round asked for.
        round: u64,
        /// The latest round in the ledger.
        last: u64,
    },
    /// The member has voted for another list in this round.
    #[error("this member has already voted for another list in round {round}")]
    #[non_exhaustive]
    AlreadyVoted {
        /// The round.
        round: u64,
    },
    /// A vote is for another list than this party's.
    #[error("member {member} voted for another list")]
    #[non_exhaustive]
    OtherList {
        /// The voter.
        member: usize,
    },
    /// A client sent two different submissions. The first is kept.
    #[error("client {client} has already made another submission in this round")]
    #[non_exhaustive]
    SecondSubmission {
        /// The client.
        client: usize,
    },
    /// The list names a submission whose share the member has not opened.
    #[error("this member holds no share of the listed submission of client {client}")]
    #[non_exhaustive]
    MissingShare {
        /// The first such client.
        client: usize,
    },
    /// The list is shorter than the group's minimum.
    #[error("a sum needs at least {minimum} clients, but the list has {found}")]
    #[non_exhaustive]
    TooFewClients {
        /// The length of the list.
        found: usize,
        /// The group's minimum.
        minimum: usize,
    },
    /// Too few members have taken a step.
    #[error("{what} from {needed} different members are needed, but there are {found}")]
    #[non_exhaustive]
    TooFewMembers {
        /// Receipts, votes or answers.
        what: &'static str,
        /// How many there are.
        found: usize,
        /// How many there must be.
        needed: usize,
    },
    /// A step came before or after its time.
    #[error("{reason}")]
    #[non_exhaustive]
    OutOfTurn {
        /// What has, or has not, happened.
        reason: &'static str,
    },
    /// The running sum still holds a client whom the list omits.
    #[error("the list omits client {client}: pass its submission to take_out")]
    #[non_exhaustive]
    NotTakenOut {
        /// The first such client.
        client: usize,
    },

    /// The answers are not shares of one key.
    #[error("the members' answers disagree: a client's share or a member's answer is wrong")]
    AnswersDisagree,
    /// Taking the mask off didn't leave a valid sum, so some client or member sent a wrong value.
    #[error("the sum doesn't unmask: a client's blocks or shares, or a member's answer, are wrong")]
    WrongMask,
    /// The total of the weights is not positive, so there is no mean.
    #[error("the listed clients' weights don't add up to a positive number")]
    NoWeight,
}
