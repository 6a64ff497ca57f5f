// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.20;

/// Emits the V0 registry's events and checks nothing, so that a test can also lie.
contract Emitter {
    event CortexShardCommitted(uint64 indexed epoch, bytes32 commit);
    event CortexShardRevealed(uint64 indexed epoch, bytes32 secret);
    event CortexPatchAccepted(
        uint64 indexed epoch, address indexed miner, bytes32 parentRoot, bytes32 patchHash, bytes32 reportHash, bytes wire
    );
    event CortexStateAdvanced(
        uint64 indexed epoch, address indexed miner, bytes32 parentRoot, bytes32 patchHash, bytes32 reportHash,
        bytes32 newRoot, uint256 credits, bytes wire
    );
    event CortexEpochFinalized(
        uint64 indexed epoch, bytes32 parentRoot, bytes32 patchSetRoot, bytes32 newRoot, bytes32 coreVersion, bytes32 corpusRoot
    );

    /// Any event with two topics.
    function raw(bytes32 signature, bytes32 epoch, bytes memory data) external {
        assembly { log2(add(data, 32), mload(data), signature, epoch) }
    }

    function open(uint64 epoch, bytes32 secret) external {
        emit CortexShardCommitted(epoch, keccak256(abi.encodePacked(secret)));
    }

    function advance(uint64 epoch, bytes32 parentRoot, bytes32 newRoot, bytes memory wire) external {
        emit CortexPatchAccepted(epoch, msg.sender, parentRoot, keccak256(wire), 0, wire);
        emit CortexStateAdvanced(epoch, msg.sender, parentRoot, keccak256(wire), 0, newRoot, 1, wire);
    }

    function finalize(uint64 epoch, bytes32 secret, bytes32 parentRoot, bytes32 patchSetRoot, bytes32 newRoot) external {
        emit CortexShardRevealed(epoch, secret);
        emit CortexEpochFinalized(epoch, parentRoot, patchSetRoot, newRoot, 0, 0);
    }
}
