//! What a contest's opening and seal record, and how its pot is divided.

use crate::Undone;
use serde::{Deserialize, Serialize};
use slotwise_shards::Address;
use slotwise_state::{StateRoot, Word};
use slotwise_validator::contest::{Finding, Reason, shares};
use std::collections::BTreeMap;

/// What a contest takes over from those before it.
#[derive(Debug, Clone, PartialEq, Eq, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Carried {
    /// The words in which the last state that was paid for differs from the parent, by index.
    pub(crate) paid_words: BTreeMap<String, Word>,
    /// The losses that winners have not yet made good, in ppm.
    pub debts: BTreeMap<Address, i64>,
}

/// Who gets the pot.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Sharing {
    /// All qualifiers, by their gains. Each address is taken to be a person.
    Shares,
    /// The best candidate, since anyone could enter under many addresses.
    Open,
}

/// One miner's candidate at the seal.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Entrant {
    pub miner: Address,
    pub root: StateRoot,
    pub patches: usize,
    #[serde(flatten)]
    pub finding: Finding,
    /// Its part of the pot, less `charged_ppm` for a loss of an earlier epoch.
    pub share_ppm: i64,
    pub charged_ppm: i64,
    /// Its part of this epoch's loss, which its next shares make good.
    pub loss_ppm: i64,
}

/// How a contest ended.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Results {
    pub sharing: Sharing,
    /// Whether enough hidden probes were fresh to pay on.
    pub pays: bool,
    pub fresh_questions: usize,
    /// The ids of the hidden probes that had been published.
    pub used_probes: Vec<String>,
    pub choosing_probes: usize,
    pub winner: Option<Address>,
    /// The entries of the winner's patches, in order.
    pub adopted: Vec<u64>,
    /// The score of the last state that was paid for, on the probes that pay.
    pub paid_state_ppm: Option<i64>,
    pub pot_ppm: i64,
    /// By address.
    pub candidates: Vec<Entrant>,
}

impl Results {
    /// The candidate of this miner.
    pub fn of(&self, miner: Address) -> Option<&Entrant> {
        self.candidates.iter().find(|entrant| entrant.miner == miner)
    }

    /// How a candidate fared and why, in a sentence or two for people.
    pub fn story(&self, entrant: &Entrant) -> String {
        let is_adopted = self
            .winner
            .and_then(|miner| self.of(miner))
            .is_some_and(|winner| winner.root == entrant.root);
        let verdict = match entrant.finding.reason {
            _ if is_adopted => "Adopted",
            Reason::Qualified => "Qualified",
            _ => "Did not qualify",
        };
        let mut story = format!("{verdict}: {}.", entrant.finding);
        if entrant.charged_ppm > 0 {
            story +=
                &format!(" {} ppm of its share made good an earlier loss.", entrant.charged_ppm);
        }
        if entrant.loss_ppm > 0 {
            story += &format!(
                " It lost on the probes that pay, so {} ppm will come off its next shares.",
                entrant.loss_ppm
            );
        }
        story
    }

    /// Gives the qualifiers the pot, less their debts, or charges a loss to the winning state's senders.
    pub(super) fn settle(&mut self, loss_ppm: i64, debts: &BTreeMap<Address, i64>) {
        let Some(winner) = self.winner.and_then(|miner| self.of(miner)).cloned() else { return };
        let standing = |finding: &Finding| (finding.lower_bound_ppm, finding.choosing_gain_ppm);
        let counted = |Entrant { finding, .. }: &Entrant| {
            let shares =
                self.sharing == Sharing::Shares || standing(finding) == standing(&winner.finding);
            if shares && finding.reason == Reason::Qualified {
                finding.choosing_gain_ppm
            } else {
                0
            }
        };
        let gains = Vec::from_iter(self.candidates.iter().map(counted));
        let shares = shares(self.pot_ppm, &gains, winner.finding.choosing_gain_ppm);
        let senders = self.candidates.iter().filter(|entrant| entrant.root == winner.root).count();
        for (entrant, share) in self.candidates.iter_mut().zip(shares) {
            entrant.charged_ppm = share.min(debts.get(&entrant.miner).copied().unwrap_or(0));
            entrant.share_ppm = share - entrant.charged_ppm;
            entrant.loss_ppm =
                if entrant.root == winner.root { loss_ppm / senders as i64 } else { 0 };
        }
    }

    /// Whether reverting these patches of its epoch takes back a miner's share. The winner's take
    /// back the whole pot.
    pub(crate) fn takes_back<'a>(
        &self,
        miner: Address,
        mut undone: impl Iterator<Item = &'a Undone>,
    ) -> bool {
        undone.any(|patch| patch.miner == miner || Some(patch.miner) == self.winner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    /// Each miner's share, charge and loss. The first wins, the second ties, and the last fails.
    fn settled(sharing: &str, pot: i64, loss: i64, debt: i64) -> Vec<[i64; 3]> {
        let address = |number: u8| Address::new([number; 20]);
        let entrant = |(number, root, gain, reason): (u8, u8, i64, &str)| {
            json!({
                "miner": address(number), "root": Word::new([root; 32]), "patches": 1, "reason": reason,
                "screening_gain_ppm": 0, "finalist": true, "choosing_gain_ppm": gain, "lower_bound_ppm": gain - 5,
                "share_ppm": 0, "charged_ppm": 0, "loss_ppm": 0,
            })
        };
        let field = [
            (1, 1, 30, "qualified"),
            (2, 1, 30, "qualified"),
            (3, 2, 10, "qualified"),
            (4, 3, 90, "harm"),
        ];
        let mut results: Results = serde_json::from_value(json!({
            "sharing": sharing, "pays": true, "fresh_questions": 60, "used_probes": [], "choosing_probes": 40,
            "winner": address(1), "adopted": [], "pot_ppm": pot, "candidates": field.map(entrant),
        }))
        .unwrap();
        results.settle(loss, &[(address(1), debt)].into());
        results.candidates.iter().map(|e| [e.share_ppm, e.charged_ppm, e.loss_ppm]).collect()
    }

    #[test]
    fn qualifiers_share_by_steps_and_a_debt_comes_off_a_share() {
        assert_eq!(
            settled("shares", 900, 0, 150),
            [[250, 150, 0], [400, 0, 0], [100, 0, 0], [0; 3]]
        );
        assert_eq!(settled("shares", 900, 0, 999)[0], [0, 400, 0]);
    }

    #[test]
    fn in_an_open_contest_the_best_split_the_pot() {
        assert_eq!(settled("open", 900, 0, 0), [[450, 0, 0], [450, 0, 0], [0; 3], [0; 3]]);
    }

    #[test]
    fn a_loss_falls_on_those_who_sent_the_winning_state() {
        assert_eq!(settled("shares", 0, 80, 0), [[0, 0, 40], [0, 0, 40], [0; 3], [0; 3]]);
    }
}
