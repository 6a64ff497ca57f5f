"""Fits the ranker's weights with scikit-learn, and enters them in a validator's contest.

pip install ./python scikit-learn
python examples/enter_a_contest.py http://127.0.0.1:8420 miner.key
"""

import sys

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from slotwise import kit

RIVALS = 20
# The score so far is made this much larger than a feature, so that the fit hardly shrinks it.
SCORE_SCALE = 10


def pairs(found: kit.Candidates) -> NDArray[np.float64]:
    """Each answer's score and features, less those of each of its closest rivals."""
    rows = np.column_stack([found.score / 65536 * SCORE_SCALE, found.features / 1024])
    differences = []
    for probe in np.unique(found.probe):
        own = found.probe == probe
        rivals = rows[own & (found.grade == 0)]
        rivals = rivals[np.argsort(-rivals[:, 0], kind="stable")[:RIVALS]]
        differences += [answer - rivals for answer in rows[own & (found.grade > 0)]]
    return np.concatenate(differences)


def fit(found: kit.Candidates) -> NDArray[np.float64]:
    """What to add to each weight, in 64ths of a point."""
    wins = pairs(found)
    model = LogisticRegression(C=0.002, fit_intercept=False, max_iter=1000)
    model.fit(np.concatenate([wins, -wins]), np.repeat([1, 0], len(wins)))
    of_score, of_features = model.coef_[0, 0], model.coef_[0, 1:]
    return np.asarray(64 * of_features / (of_score * SCORE_SCALE))


def main(url: str, key_file: str) -> None:
    client = kit.Client(url, key_file)
    epoch = client.epoch()
    if epoch.visible_probes is None:
        sys.exit("this epoch has no visible probes to fit on")
    found = kit.candidates(epoch.parent, epoch.corpus, epoch.visible_probes)
    old = np.array([feature["weight"] for feature in kit.features(epoch.parent)])
    step = fit(found)

    # The judge gives the server's verdicts, so it can choose how far to go.
    judge = epoch.judge(epoch.parent)
    sound = []
    for share in (1, 1 / 2, 1 / 4, 1 / 8):
        new = np.clip(old + share * step, -2048, 2048).astype(int)
        patch = kit.weights(epoch.parent, dict(zip(found.names, new, strict=True)))
        verdict = judge.verdict(patch)
        if verdict["accepted"]:
            sound.append((verdict["delta_ppm"] or 0, patch))
        else:
            print(
                f"{share} of the step:", verdict["code"], verdict.get("word"), verdict.get("rule")
            )
    if not sound:
        sys.exit("the gates refuse every step")
    gain, patch = max(sound, key=lambda each: each[0])
    print(f"{gain} ppm on the visible probes; accepted:", client.submit(patch)["accepted"])
    print(f"After the seal, `client.fared({epoch.number})` says how it fared.")


if __name__ == "__main__":
    main(*sys.argv[1:])
