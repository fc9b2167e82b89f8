//! What writers take turns on.

use envelope::Id;

/// Clients choose their streams' ids, so each kind has its own space.
#[derive(Clone, Copy)]
pub(crate) enum Lock {
    Schema,
    Sweep,
    Request([u8; 32]),
    Stream(Id),
    Group(Id),
    User(Id),
}

/// Servers of every release must agree on these numbers.
impl Lock {
    pub(crate) fn number(self) -> service::db::Lock {
        let hash = match self {
            Self::Schema => Id::derive("schema lock", &[]),
            Self::Sweep => Id::derive("sweep lock", &[]),
            Self::Request(digest) => Id::derive("request lock", &digest),
            Self::Stream(id) => Id::derive("stream lock", id.as_bytes()),
            Self::Group(id) => Id::derive("group lock", id.as_bytes()),
            Self::User(id) => Id::derive("user lock", id.as_bytes()),
        };
        service::db::Lock(i64::from_le_bytes(std::array::from_fn(|i| hash.as_bytes()[i])))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_lock_has_its_own_fixed_number() {
        let id = Id::new([1; 16]);
        let locks =
            [Lock::Schema, Lock::Sweep, Lock::Request([1; 32]), Lock::Stream(id), Lock::Group(id)];
        let numbers = [
            -8596640222545175825,
            8245853387906827346,
            355514492946550510,
            -3669176078824790045,
            4735650273871875747,
        ];
        assert_eq!(locks.map(|lock| lock.number().0), numbers);
        assert_eq!(Lock::User(id).number().0, -3785830398882648327);
    }
}
