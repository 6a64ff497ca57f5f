//! How a ledger is served.

use std::net::{Ipv4Addr, SocketAddr};
use std::num::NonZeroU32;

/// How to serve.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct ServerSettings {
    pub listen: SocketAddr,
    /// Submissions a second for each miner; 0 for no limit.
    pub rate: u32,
    /// Signatures are always required on an address other than loopback.
    pub require_signatures: bool,
    /// Whether any address may enter a contest. The best candidate then takes the whole pot. A
    /// server of contests that requires signatures needs this, or a list of miners.
    pub open: bool,
    /// The most submissions from one miner in an epoch. Patches that do not apply are not counted.
    pub max_per_miner: Option<NonZeroU32>,
}

impl Default for ServerSettings {
    fn default() -> Self {
        Self {
            listen: (Ipv4Addr::LOCALHOST, 8420).into(),
            rate: 50,
            require_signatures: false,
            open: false,
            max_per_miner: None,
        }
    }
}

impl ServerSettings {
    pub(crate) fn needs_signatures(&self) -> bool {
        self.require_signatures || !self.listen.ip().is_loopback()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loopback_goes_without_signatures() {
        let needs = |listen: &str| {
            ServerSettings { listen: listen.parse().unwrap(), ..ServerSettings::default() }
                .needs_signatures()
        };
        assert_eq!(
            ["127.0.0.1:1", "[::1]:1", "0.0.0.0:1", "[::]:1"].map(needs),
            [false, false, true, true]
        );
    }
}
