"""Every family and kind of observation, against a JAX random walk and NumPyro on one shared log density."""

from collections.abc import Iterator

from harness.agreement import same_posterior
from harness.programs import Settings, alternate, each, fit, input_of, peer, start_together
from harness.tables import Row, Table, at_least, ratio, row, spread
from peers import CORES
from peers.problem import FAMILIES, KINDS
from suites.steps import stepper

METHOD = """1,000 rows at K=2. Steps are those of plain Metropolis in single precision; JAX merges tied rows wherever
manychain does. Effective samples are the worst parameter's over the sampling phase, with manychain at `--ess {ess}`.
`columns` and `mvnormal` have three columns, `censored` is a Weibull mixture, and the other kinds of observation are of
a normal one."""


def compare(settings: Settings, name: str, ess: int) -> Row:
    seconds = settings.size(0.15, 0.03)
    rows = stepper(name, 0)()["nodes"]
    walk = ["--seconds", seconds, "--chains", 64 * CORES, "--rng", "threefry2x32"]
    walk += ["--every-row"] if rows == input_of(name).rows else []
    gradients = ["--seconds", seconds, "--chains", 16 * CORES, "--warmup", 200]
    with peer("jax_walk", name, *walk) as jax, peer("numpyro_nuts", name, *gradients) as nuts:
        start_together(jax, nuts)
        steps, walks, fits, chains = alternate(
            settings.repeats, stepper(name, seconds), jax, lambda: fit(name, "--ess", ess), nuts
        )
    by_steps = ratio(each(steps, "steps_per_second"), each(walks, "steps_per_second"))
    by_ess = ratio(each(fits, "ess_per_second"), each(chains, "ess_per_second"))
    return {
        "Rows": rows,
        "Steps/s": spread(each(steps, "steps_per_second")),
        "Over JAX": by_steps,
        "Steps target": at_least(by_steps, 3),
        "ESS/s": spread(each(fits, "ess_per_second")),
        "Over NumPyro": by_ess,
        "ESS target": at_least(by_ess, 10),
        "Same posterior": same_posterior(*((one[-1]["parameters"], fits[0]["parameters"]) for one in (walks, chains))),
    }


def run(settings: Settings) -> Iterator[Table]:
    ess = settings.size(100_000, 10_000)
    names = settings.chosen({kind: f"{kind}:1000:2" for kind in FAMILIES + KINDS})
    rows = [row({"Model": kind}, compare, settings, name, ess) for kind, name in names.items()]
    yield Table("Families and kinds of observation", METHOD.format(ess=ess), rows)
