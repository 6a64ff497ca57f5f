//! The most that each word of a query can give one memory, so that a validator can tell which
//! probes a change to it may reach without asking them.

use super::bound::BoundState;
use super::cells::KEY_STEP;
use slotwise_columns::Pair;

fn scaled((hash, most): (u32, u64), by: u64, of: u64) -> (u32, u64) {
    (hash, (most * by).div_ceil(of))
}

impl BoundState {
    fn ceilings_of_match(&self, place: usize) -> impl Iterator<Item = (u32, u64)> {
        let own = self.index.terms_at(place).iter().map(|&Pair(term, impact)| {
            let hash = self.index.hash_of(term);
            scaled((hash, impact.into()), self.token(hash), 64)
        });
        let bridged = self.bridges.iter().map(move |&(from, term, scale)| {
            scaled((from, self.index.impact(place, term).into()), scale, 64)
        });
        own.chain(bridged).filter(|ceiling| ceiling.1 > 0)
    }

    fn ceilings_of_keyed(&self, place: usize) -> impl Iterator<Item = (u32, u64)> {
        let sources = self
            .carries()
            .filter_map(move |(offset, share)| Some((self.index.neighbour(place, offset)?, share)));
        let carried = sources.chain([(place, 256)]).flat_map(|(from, share)| {
            self.ceilings_of_match(from).map(move |most| scaled(most, share, 256))
        });
        let prior = self.priors.as_ref().map_or(1 << 16, |priors| priors[place].into());
        let weight = self.treatment(place).map_or(256, |treatment| treatment.weight);
        let keys =
            self.effects().keys.iter().filter(move |key| key.number == self.index.number_at(place));
        let pulls = keys
            .flat_map(|key| &key.cells)
            .filter(|cell| cell.1 > 0)
            .map(|&(hash, weight)| (hash, (i64::from(weight) * KEY_STEP) as u64));
        carried.map(move |most| scaled(scaled(most, prior, 1 << 16), weight, 256)).chain(pulls)
    }

    /// By term hash. No query scores the memory above the sum of these for its terms.
    pub fn ceilings(&self, number: usize) -> Vec<(u32, u64)> {
        let Some(place) = self.index.place_of(number) else { return Vec::new() };
        let sources =
            self.flows_to(place).iter().map(|flow| (flow.from, flow.weight)).chain([(place, 256)]);
        let mut all = Vec::from_iter(sources.flat_map(|(from, weight)| {
            self.ceilings_of_keyed(from).map(move |most| scaled(most, weight, 256))
        }));
        all.sort_unstable();
        all.chunk_by(|a, b| a.0 == b.0)
            .map(|same| (same[0].0, same.iter().map(|most| most.1).sum()))
            .collect()
    }
}
