"""`drivemix train`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from drivemix.cli.options import ConfigFile, Dask, Dbcs, Jobs, Logs, Report, Seed, Signals
from drivemix.cli.program import tell


def train(
    logs: Logs,
    output: Annotated[Path, Option("-o", "--output", metavar="MODEL.json", help="Where to write.")],
    signal: Signals = None,
    speed: Annotated[
        str | None, Option(metavar="NAME", help="The speed signal, if its name does not tell.")
    ] = None,
    clusters: Annotated[
        int | None, Option(metavar="K", help="How many.", show_default="by the elbow rule")
    ] = None,
    features: Annotated[
        Literal["moments", "pca"],
        Option(help="Each signal's mean and deviation, or the paper's preferred features."),
    ] = "moments",
    paper: Annotated[bool, Option("--paper", help="Fuse and count as the paper does.")] = False,
    config: ConfigFile = None,
    dbc: Dbcs = None,
    report: Report = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    dask: Dask = None,
) -> None:
    """Learn from fleet logs how the vehicle is used."""
    from drivemix.cli.outputs import check_outputs
    from drivemix.config import load_config
    from drivemix.parallel import on_cluster
    from drivemix.report.terminal import model_summary, show
    from drivemix.training.train import train as train_model

    check_outputs([output, report], [*logs, config])
    with on_cluster(dask):
        model = train_model(
            logs,
            signal or (),
            config=load_config(config, dbc),
            speed=speed,
            clusters=clusters,
            features=features,
            paper=paper,
            seed=seed,
            jobs=jobs,
            tell=tell,
        )
    model.save(output)
    show(model_summary(model))
    if report:
        from drivemix.report.fleet_model import write_model_report

        write_model_report(model, report)
