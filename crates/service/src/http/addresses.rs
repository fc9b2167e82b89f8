//! What each address may use: a rate of requests, some connections, and some large bodies.

use std::hash::{BuildHasher, RandomState};
use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::num::NonZeroU32;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use hyper::HeaderMap;

use super::options::Network;

/// Addresses are hashed into this many slots, under a secret key. So memory is fixed however many
/// there are, and nobody can choose whose slot to share.
const SLOTS: usize = 1 << 16;
const MINUTE: Duration = Duration::from_secs(60);

/// Something that an address holds for a while.
#[derive(Clone, Copy)]
pub(super) enum Resource {
    Connection,
    LargeBody,
}

impl Resource {
    pub(super) const fn limit(self) -> u32 {
        match self {
            Self::Connection => 32,
            Self::LargeBody => 8,
        }
    }
}

#[derive(Default)]
struct Slot {
    /// When the allowance will be whole again, in nanoseconds from the start.
    whole_at: AtomicU64,
    held: [AtomicU32; 2],
}

pub(super) struct Allowances {
    slots: Vec<Slot>,
    key: RandomState,
    start: Instant,
    /// How long it takes to earn one request, in nanoseconds.
    interval: u64,
}

/// Gives a resource back when it is dropped.
pub(super) struct Held {
    allowances: Arc<Allowances>,
    slot: usize,
    resource: Resource,
}

impl Allowances {
    pub(super) fn new(each_minute: NonZeroU32) -> Self {
        Self {
            slots: (0..SLOTS).map(|_| Slot::default()).collect(),
            key: RandomState::new(),
            start: Instant::now(),
            interval: (MINUTE / each_minute.get()).as_nanos() as u64,
        }
    }

    fn slot(&self, address: IpAddr) -> usize {
        self.key.hash_one(subscriber(address)) as usize % SLOTS
    }

    /// Counts a request, or gives the time until one is allowed. A minute's worth may come at once.
    pub(super) fn spend(&self, address: IpAddr, now: Instant) -> Result<(), Duration> {
        let now = now.duration_since(self.start).as_nanos() as u64;
        let latest = now + MINUTE.as_nanos() as u64;
        let next = |whole_at: u64| whole_at.max(now) + self.interval;
        let whole_at = &self.slots[self.slot(address)].whole_at;
        let spent = whole_at
            .fetch_update(Relaxed, Relaxed, |old| Some(next(old)).filter(|&new| new <= latest));
        spent.map(drop).map_err(|old| Duration::from_nanos(next(old) - latest))
    }

    pub(super) fn hold(self: &Arc<Self>, address: IpAddr, resource: Resource) -> Option<Held> {
        let slot = self.slot(address);
        let one_more = |held| (held < resource.limit()).then_some(held + 1);
        self.slots[slot].held[resource as usize].fetch_update(Relaxed, Relaxed, one_more).ok()?;
        Some(Held { allowances: self.clone(), slot, resource })
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        self.allowances.slots[self.slot].held[self.resource as usize].fetch_sub(1, Relaxed);
    }
}

/// One subscriber to IPv6 gets at least a whole /64, so that counts as one address.
fn subscriber(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    }
}

pub(super) fn is_trusted(proxies: &[Network], address: IpAddr) -> bool {
    proxies.iter().any(|proxy| proxy.contains(address) || proxy.contains(address.to_canonical()))
}

/// Whom a trusted proxy passes a request on for. `None` if the request is the proxies' own.
///
/// Each proxy adds its peer at the end of the header, and all that comes before the last stranger
/// may be that stranger's invention.
pub(super) fn forwarded_for(proxies: &[Network], peer: IpAddr, head: &HeaderMap) -> Option<IpAddr> {
    let lines = head.get_all("x-forwarded-for").into_iter().rev();
    let mut hops = lines.flat_map(|line| line.as_bytes().rsplit(|&byte| byte == b','));
    let parse = |hop: &[u8]| {
        let hop = str::from_utf8(hop).ok()?.trim();
        hop.parse().or_else(|_| hop.parse().map(|with_port: SocketAddr| with_port.ip())).ok()
    };
    hops.find_map(|hop| match parse(hop) {
        Some(address) => (!is_trusted(proxies, address)).then_some(address),
        // Those whom the proxy can't name share its allowance.
        None => Some(peer),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ip(text: &str) -> IpAddr {
        text.parse().unwrap()
    }

    #[test]
    fn an_allowance_refills_evenly_and_never_passes_a_minutes_worth() {
        let allowances = Allowances::new(NonZeroU32::new(6).unwrap());
        let at = |seconds| {
            allowances.spend(ip("192.0.2.1"), allowances.start + Duration::from_secs(seconds))
        };
        let allowed = |seconds| (0..20).filter(|_| at(seconds).is_ok()).count();
        assert_eq!(allowed(0), 6);
        assert_eq!(at(3), Err(Duration::from_secs(7)));
        assert_eq!([9, 10, 35, 9000].map(allowed), [0, 1, 2, 6]);
    }

    #[test]
    fn an_address_is_a_whole_64_or_one_ipv4_address_however_it_is_written() {
        let same = |a, b| subscriber(ip(a)) == subscriber(ip(b));
        assert!(same("2001:db8:0:1::1", "2001:db8:0:1:ffff::2"));
        assert!(!same("2001:db8:0:1::1", "2001:db8::1"));
        assert!(same("::ffff:192.0.2.1", "192.0.2.1"));
        assert!(!same("::ffff:192.0.2.1", "::ffff:192.0.2.2"));
    }

    #[test]
    fn the_client_is_the_last_hop_that_is_no_trusted_proxy() {
        let proxies = [Network { address: ip("10.0.0.0"), prefix_len: 9 }];
        let client = |lines: &[&str]| {
            let mut head = HeaderMap::new();
            lines.iter().for_each(|line| _ = head.append("x-forwarded-for", line.parse().unwrap()));
            forwarded_for(&proxies, ip("10.0.0.1"), &head)
        };
        assert_eq!(client(&["192.0.2.9, 192.0.2.1, 10.127.0.2"]), Some(ip("192.0.2.1")));
        assert_eq!(client(&["192.0.2.9", "10.128.0.2"]), Some(ip("10.128.0.2")));
        assert_eq!(client(&["[2001:db8::1]:443,::ffff:10.0.0.2"]), Some(ip("2001:db8::1")));
        assert_eq!(client(&["192.0.2.9, unknown"]), Some(ip("10.0.0.1")));
        assert_eq!((client(&[]), client(&["10.0.0.2"])), (None, None));
    }
}
