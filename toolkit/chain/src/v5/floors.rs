//! The published floors of the network's benchmark suite.

pub(super) const SUITE_ROOT: &str =
    "25d90eb2fe0bae8ee5117cf6fb6ae9c14ca4e5f77b19260c0afde2e5c38dfdd7";
pub(super) const SUITE_BLOCK: u64 = 0;

/// All in millionths, but for fuel and bytes.
pub(super) struct Floor {
    pub(super) composite: u32,
    pub(super) objectives: &'static [u32],
    /// Of rendered cost, fuel and storage.
    pub(super) caps: [u32; 3],
}

pub(super) struct Profile {
    pub(super) name: &'static str,
    pub(super) objectives: &'static [&'static str],
    pub(super) gate: Floor,
    pub(super) confirm: Floor,
}

pub(super) const PROFILES: [Profile; 3] = [
    Profile {
        name: "conv.pref.v1",
        objectives: &[
            "abstention",
            "alias_resolution",
            "asof_correctness",
            "conflict_supersession",
            "evidence_support",
            "multihop_completeness",
            "provenance_citations",
            "retraction_disclosure",
            "selective_forgetting",
        ],
        gate: Floor {
            composite: 66_787_500,
            objectives: &[
                94_845_000, 22_917_500, 83_592_500, 72_655_000, 50_000_000, 50_000_000, 49_875_000,
                93_875_000, 83_332_500,
            ],
            caps: [140_000_000, 1_800_000, 700_000],
        },
        confirm: Floor {
            composite: 68_028_750,
            objectives: &[
                90_235_000, 27_083_750, 86_327_500, 75_785_000, 52_733_750, 51_338_750, 52_698_750,
                87_396_250, 88_647_500,
            ],
            caps: [140_000_000, 3_600_000, 700_000],
        },
    },
    Profile {
        name: "doc.tool.v1",
        objectives: &[
            "abstention",
            "asof_correctness",
            "conflict_supersession",
            "consolidation",
            "evidence_support",
            "multihop_completeness",
            "provenance_citations",
            "retraction_disclosure",
            "workflow_provenance",
        ],
        gate: Floor {
            composite: 73_310_000,
            objectives: &[
                90_625_000, 90_180_000, 78_907_500, 68_750_000, 73_075_000, 26_785_000, 55_362_500,
                90_187_500, 85_937_500,
            ],
            caps: [280_000_000, 2_600_000, 3_200_000],
        },
        confirm: Floor {
            composite: 71_450_000,
            objectives: &[
                90_235_000, 87_500_000, 79_296_250, 75_000_000, 75_962_500, 24_107_500, 52_462_500,
                85_843_750, 72_656_250,
            ],
            caps: [275_000_000, 5_000_000, 3_200_000],
        },
    },
    Profile {
        name: "event.schema.v1",
        objectives: &[
            "abstention",
            "asof_correctness",
            "conflict_supersession",
            "evidence_support",
            "exact_lookup",
            "join_completeness",
            "multihop_completeness",
            "provenance_citations",
            "retraction_disclosure",
            "schema_evolution",
        ],
        gate: Floor {
            composite: 66_892_500,
            objectives: &[
                80_887_500, 78_907_500, 90_622_500, 89_062_500, 42_187_500, 45_312_500, 35_415_000,
                61_317_500, 87_917_500, 57_292_500,
            ],
            caps: [180_000_000, 2_500_000, 2_000_000],
        },
        confirm: Floor {
            composite: 66_776_250,
            objectives: &[
                81_692_500, 86_718_750, 91_015_000, 90_625_000, 34_375_000, 44_141_250, 36_111_250,
                62_151_250, 86_251_250, 54_686_250,
            ],
            caps: [180_000_000, 5_000_000, 2_000_000],
        },
    },
];
