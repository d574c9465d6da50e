"""scikit-learn's point estimate from memory. Groups are shared among one process for each core.

Usage: python -m peers.sklearn_em normal:1000000:4
"""

from joblib import Parallel, delayed
from sklearn.mixture import GaussianMixture

from peers import CORES
from peers.problem import Array, load, split_groups
from peers.protocol import Result, parser_for, serve, timed


def estimate(groups: list[Array], k: int, init: str) -> list[list[float]]:
    """Each group's means. In one column every form of covariance is the same model, and this one is the fastest."""
    model = GaussianMixture(k, covariance_type="diag", init_params=init, random_state=1)
    return [sorted(model.fit(y[:, None]).means_[:, 0].tolist()) for y in groups]


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--init", default="kmeans", help="GaussianMixture's init_params")
    arguments = parser.parse_args()
    problem = load(arguments.problem)
    groups = split_groups(problem) if "group" in problem.table else [problem.values]
    workers = min(CORES, len(groups))

    with Parallel(workers) as pool:

        def estimate_all(groups: list[Array]) -> list[list[list[float]]]:
            return list(
                pool(delayed(estimate)(groups[i::workers], problem.options.k, arguments.init) for i in range(workers))
            )

        def measure() -> Result:
            means, seconds = timed(lambda: estimate_all(groups))
            return {"seconds": seconds, "fits_per_second": len(groups) / seconds, "first_means": means[0][0]}

        estimate_all([y[:1000] for y in groups[: 100 * workers]])  # starts the processes and loads their libraries
        serve(arguments, measure)


if __name__ == "__main__":
    main()
