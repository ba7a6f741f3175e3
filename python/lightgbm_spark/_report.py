"""The report of how a model was trained. Later releases may add fields."""

import json
from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class WorkerReport:
    """One worker: where it ran, on which card and library, and its training rows.

    Attributes
    ----------
    executor, threads : Its executor and number of threads, or None if the saved model lacks them.
    deviceId : The index of its GPU.
    binBytes : The GPU memory that the binned rows take, when the device is cuda.
    bytesSent : The bytes that it sent to the other workers, in `exchanges` collective operations.
    """

    host: str
    deviceName: str
    learner: str
    library: str
    libraryHash: str
    rows: int
    executor: str | None = None
    threads: int | None = None
    deviceId: int | None = None
    binBytes: int | None = None
    bytesSent: int = 0
    exchanges: int = 0


@dataclass(frozen=True, kw_only=True)
class MetricHistory:
    """A metric of the training or the validation rows, in each round that measured it."""

    dataSet: str
    metric: str
    values: list[float]


@dataclass(frozen=True, kw_only=True)
class TrainingReport:
    """What `getTrainingReport` returns. It is saved with the model.

    Attributes
    ----------
    device : cpu, gpu or cuda, whichever grew the trees.
    parallelism : How the work was split among workers; serial when there was one.
    autoReason : Why `auto` chose this device or this parallelism.
    transport : What carried the histograms between several workers: nccl or jvm.
    transportReason : Why it was that one.
    seconds : The duration of each phase, in the order in which they ran.
    bestIteration : How many iterations early stopping kept.
    recoveries : Why each earlier attempt ended.
    resumedRounds : The rounds that the last attempt took from a checkpoint.
    inactiveSettings : The settings that LightGBM leaves unused in this fit, each with the reason.
    """

    device: str
    parallelism: str
    workers: list[WorkerReport]
    autoReason: str | None
    seconds: dict[str, float]
    history: list[MetricHistory]
    bestIteration: int | None
    transport: str | None = None
    transportReason: str | None = None
    recoveries: list[str] = field(default_factory=list)
    resumedRounds: int = 0
    inactiveSettings: dict[str, str] = field(default_factory=dict)


def parse_report(text: str) -> TrainingReport:
    fields = json.loads(text)
    fields["workers"] = [WorkerReport(**worker) for worker in fields["workers"]]
    fields["history"] = [
        # A NaN or an infinity arrives as a string.
        MetricHistory(**{**series, "values": [float(value) for value in series["values"]]})
        for series in fields["history"]
    ]
    return TrainingReport(**fields)
