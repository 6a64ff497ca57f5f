//! The registries' events, as their contracts declare them. Fields that no replay checks may have
//! no name.

alloy_sol_types::sol! {
    event CortexShardCommitted(uint64 indexed epoch, bytes32 commitment);
    event CortexShardRevealed(uint64 indexed epoch, bytes32 secret);
    event CortexPatchAccepted(
        uint64 indexed epoch, address indexed miner,
        bytes32 parent_root, bytes32 patch_hash, bytes32 report_hash, bytes wire
    );
    event CortexStateAdvanced(
        uint64 indexed epoch, address indexed miner,
        bytes32 parent_root, bytes32 patch_hash, bytes32 report_hash, bytes32 new_root,
        uint256 credits, bytes wire
    );
    event CortexEpochFinalized(
        uint64 indexed epoch,
        bytes32 parent_root, bytes32 patch_set_root, bytes32 final_root, bytes32, bytes32
    );
    event CortexStateSnapshot(uint64 indexed epoch, bytes32 root, bytes words);
    event EpochReverted(uint64 indexed epoch, address indexed);

    event CoreTexStateAdvanced(
        uint64 indexed epoch, uint64 indexed transition, address indexed miner,
        bytes32 parent_root, bytes32 new_root, bytes32 patch_hash,
        bytes32, bytes32, bytes32, bytes32, uint256, uint16 word_count, bytes wire
    );
    event CoreTexEpochFinalized(
        uint64 indexed epoch, bytes32 parent_root, bytes32 final_root,
        bytes32, bytes32, bytes32, bytes32, bytes32, bytes32
    );
}
