"""What a ranker is worth on a set of probes: "Score" in docs/reference/recall-v1.md."""

from collections import defaultdict
from operator import mul

from ranker import Ranker
from reading import read

from corpus import Memory, Probe

FULL = 10**9
DISCOUNTS = [
    *(1000000000, 630929754, 500000000, 430676558, 386852807),
    *(356207187, 333333333, 315464877, 301029996, 289064826),
]


def value(probe: Probe, results: list[Memory]) -> int:
    if not probe.grades:
        return 0 if results else FULL
    gain = sum(map(mul, DISCOUNTS, (probe.grades.get(memory.id, 0) for memory in results)))
    ideal = sum(map(mul, DISCOUNTS, sorted(probe.grades.values(), reverse=True)))
    ndcg = FULL * gain // ideal
    if not probe.forbidden:
        return ndcg
    is_clean = results and probe.wants(results[0]) and not any(map(probe.forbids, results[:3]))
    return (ndcg + (FULL if is_clean else 0)) // 2


def total(ranker: Ranker, probes: list[Probe]) -> int:
    families = defaultdict(list)
    for probe in probes:
        families[probe.family].append(value(probe, read(ranker, probe).results))
    means = [1000 * sum(values) // len(values) for values in families.values()]
    return sum(means) // len(means) if means else 0


def ppm(amount: int) -> int:
    return (amount + 500000) // 1000000
