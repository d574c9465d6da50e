"""Many small posteriors, against loops of scikit-learn and NumPyro."""

import json
import re
from collections.abc import Iterator

from harness.agreement import same_posterior
from harness.programs import Finished, Settings, alternate, batch, each, input_of, peer
from harness.tables import Row, Table, at_least, at_most, ratio, spread

METHOD = """{count:,} groups of 200 to 400 rows at K=2, each to an `ess` of 1,000. manychain's rate is over its whole
process under default options, reading CSV and writing JSON. The peers' rates are on all cores, from memory, over the
first {sklearn:,} groups for scikit-learn's point estimates and the first {numpyro} for NumPyro, whose compilation is
not counted."""
MORE_METHOD = """Ten times the groups, timed once. A row's two cells take 16 bytes as doubles, so memory that grows by
no more than that is the data's."""


def percent_ok(finished: Finished, count: int) -> float:
    return 100 * len(re.findall(rb'"status": ?"ok"', finished.output)) / count


def run(settings: Settings) -> Iterator[Table]:
    count, for_sklearn, for_numpyro = settings.size((10_000, 2_000, 64), (100, 100, 8))
    name, few = f"groups:{count}", f"groups:{for_numpyro}"
    with peer("sklearn_em", f"groups:{for_sklearn}") as sklearn, peer("numpyro_batch", few) as numpyro:
        ours, points, chains = alternate(settings.repeats, lambda: batch(name), sklearn, numpyro)
    rate = [count / finished.seconds for finished in ours]
    same_priors = [json.loads(line)["parameters"] for line in batch(few, *input_of(few).args).output.splitlines()]
    ok = percent_ok(ours[0], count)
    rows: list[Row] = [{"Fitter": "manychain", "Fits/s": spread(rate), "Percent ok": ok, "Target": at_least(ok, 99)}]
    for label, theirs, bound in ("scikit-learn", points, 2), ("NumPyro NUTS", chains, 25):
        peer_rate = each(theirs, "fits_per_second")
        times = ratio(rate, peer_rate)
        rows.append({"Fitter": label, "Fits/s": spread(peer_rate), "Ratio": times, "Target": at_least(times, bound)})
    rows[-1]["Same posteriors"] = same_posterior(*zip(chains[0]["fits"], same_priors, strict=False))
    yield Table("Batches", METHOD.format(count=count, sklearn=for_sklearn, numpyro=for_numpyro), rows)

    more = f"groups:{10 * count}"
    large = batch(more)
    seconds, megabytes = spread(finished.seconds for finished in ours).median, ours[0].megabytes
    growth = 1e6 * (large.megabytes - megabytes) / (input_of(more).rows - input_of(name).rows)
    rows = [
        {"Groups": count, "Seconds": seconds, "Percent ok": ok, "Peak MB": megabytes},
        {
            "Groups": 10 * count,
            "Seconds": large.seconds,
            "Percent ok": percent_ok(large, 10 * count),
            "Peak MB": large.megabytes,
            "Time ratio": large.seconds / seconds,
            "Time target": at_most(large.seconds / seconds, 11),
            "Bytes for each added row": growth,
            "Memory target": at_most(growth, 16),
        },
    ]
    yield Table("Larger batches", MORE_METHOD, rows)
