"""Forecasts for the usual models on the recorded tables, each by a prior that has not seen it.

A task shows the recorded repeats at three to five doubling sizes, up to 1/4, 1/16 or 1/64 of a
table, and asks for the error on all of it. Misses and widths are a percentage of the mean of the
last error shown and the true one. Each kind of model counts once.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from forecast import judge
from networks import without_fold
from recordings import Recording, load_recording, recording_paths

from sklearn_lcx import fit_power_law

MIN_MISTAKES = 20  # with fewer in the test rows, the truth itself is noise
SAMPLE, N_SAMPLED = Path(__file__).parents[1] / "tests" / "data" / "recorded_curves.jsonl", 40
MISSES = ["last value", "classical", "lcx", "width"]


def tasks_of(recording: Recording) -> Iterator[dict]:
    n_test = len(recording.y)
    for model, fits in recording.fits.groupby("model"):
        by_size = fits.pivot(index="size", columns="repeat")
        sizes = by_size.index.to_numpy()
        for scoring in (column[5:] for column in fits if column.startswith("test_")):
            train, test = by_size[f"train_{scoring}"], by_size[f"test_{scoring}"]
            truth, is_loss = test.iloc[-1].mean(), scoring.startswith("neg_")
            for horizon in (4, 16, 64) if truth > (0 if is_loss else MIN_MISTAKES / n_test) else ():
                shown = sizes[(sizes <= sizes[-1] / horizon) & test.notna().any(axis=1)][-5:]
                if len(shown) >= 3:
                    scores = {
                        "train_sizes": shown,
                        "train_scores": (not is_loss) - train.loc[shown].to_numpy(),
                        "test_scores": (not is_loss) - test.loc[shown].to_numpy(),
                    }
                    yield {
                        "table": recording.name,
                        "model": "lightgbm" if model.startswith("lightgbm") else model,
                        "horizon": horizon,
                        "curve": scores | {"scoring": scoring, "n_test": n_test},
                        "size": int(sizes[-1]),
                        "error": truth,
                    }


def judge_task(task: dict) -> dict:
    law = fit_power_law(**task["curve"])
    errors = np.nanmean(law.observed.metric.flip(task["curve"]["test_scores"]), axis=1)
    found = judge(law, errors, task["size"], task["error"])
    unit = (errors[-1] + task["error"]) / 200
    relative = {name: found[name] / unit for name in MISSES}
    return task | found | relative | {"scoring": task["curve"]["scoring"]}


def summarise(runs: pd.DataFrame, key: str) -> pd.DataFrame:
    by_model = runs.groupby(list({key, "model"}))[[*MISSES, "coverage"]].mean()
    return by_model.groupby(key).mean().eval("ratio = lcx / classical")


def write_sample(tasks: list[dict]) -> None:
    chosen = np.random.default_rng(0).choice(tasks, N_SAMPLED, replace=False)
    lines = (json.dumps(task, default=lambda array: array.round(6).tolist()) for task in chosen)
    SAMPLE.write_text("\n".join(lines) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recordings", type=Path, help="folder from record.py; default: record")
    parser.add_argument("--sample", action="store_true", help="only write the tests' sample")
    options, rows = parser.parse_args(), []
    recordings = map(load_recording, recording_paths(options.recordings))
    if options.sample:
        return write_sample([task for recording in recordings for task in tasks_of(recording)])
    for recording in recordings:
        with without_fold(recording.fold, "prior"):
            rows += map(judge_task, tasks_of(recording))
    runs = pd.DataFrame(rows).assign(tasks=len(rows))
    for key in ("model", "horizon", "scoring", "tasks"):
        print(summarise(runs, key).round(3).to_string(), end="\n\n")
    by_table = summarise(runs, "table")
    excess = by_table.lcx - by_table.classical * by_table.lcx.sum() / by_table.classical.sum()
    print(f"The ratio's standard error: {excess.sem() / by_table.classical.mean():.3f}")


if __name__ == "__main__":
    main()
