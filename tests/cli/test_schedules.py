"""Stages that repeat, frames spaced by logarithm, and the choice of thermo columns."""

import numpy as np
import pytest

HOT, COLD = "{steps: 10, name: hot, temperature: 2}", "steps: 5, scale_velocities: 0.9"


def test_repeats_run_as_if_they_were_written_out(carom, liquid):
    repeated = carom.run(
        **liquid,
        parameters="{cycles: 2}",
        run=f"[{{steps: 3}}, {{repeat: cycles, stages: [{HOT}, {{{COLD}, repeat: 3}}]}}]",
    )
    cycle = ", ".join([HOT, *[f"{{{COLD}}}"] * 3])
    written = carom.run(**liquid, run=f"[{{steps: 3}}, {cycle}, {cycle}]")
    assert "warning" not in repeated.stderr
    assert [stage["name"] for stage in repeated.summary["stages"]][4:7] == ["stage5", "hot", "stage7"]
    for name in ["thermo.csv", "out.xyz"]:
        assert (repeated.folder / name).read_bytes() == (written.folder / name).read_bytes()
    assert carom.run_file(repeated.folder / "scene.yaml").summary["state_hash"] == written.summary["state_hash"]


def test_a_resumed_run_may_repeat_more_often_but_not_less(carom, liquid):
    scene = carom.scene(
        **liquid, run=f"[{{repeat: 4, stages: [{HOT}, {{{COLD}}}]}}]", output="[{thermo: t.csv, every: 5}]"
    )
    whole = carom.run_file(scene)
    resuming = ["run", scene, "-o", "parts", "--resume", "--device", carom.device]
    carom(*resuming, "--set", "run.0.repeat=2")
    carom(*resuming)
    assert (carom.folder / "parts/t.csv").read_bytes() == (whole.folder / "t.csv").read_bytes()
    assert "put it back" in carom(*resuming, "--set", "run.0.repeat=3", status=2).stderr


def test_decades_count_from_the_start_of_the_run_or_of_each_stage(carom, liquid):
    results = carom.run(
        **liquid,
        run="[{steps: 7}, {steps: 120, name: aged}]",
        output="[{thermo: run.csv, every: {log: 1}}, {thermo: each.csv, every: {log: 1, from: stage}},"
        " {trajectory: out.xyz, every: {log: 1}, stage: aged}]",
    )
    assert list(results.thermo("run.csv")["step"]) == [0, 1, 10, 100, 127]
    assert list(results.thermo("each.csv")["step"]) == [0, 1, 8, 17, 107, 127]
    assert [frame.info["Step"] for frame in results.frames()] == [7, 8, 17, 107, 127]


def test_thermo_writes_the_chosen_columns_and_the_summary_has_all(carom, liquid):
    output = "[{thermo: few.csv, columns: [pressure, time], every: 5}, {thermo: all.csv, every: 5}]"
    results = carom.run(**liquid, run="[{steps: 20}]", output=output)
    few = results.thermo("few.csv")
    assert list(few) == ["pressure", "time"]
    assert all(np.array_equal(values, results.thermo("all.csv")[column]) for column, values in few.items())
    assert "temperature" in str(results.summary["stages"][0])


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"run": "[{steps: 1, repeat: 0}]"}, "must be positive"),
        ({"run": "[{steps: 1, repeat: 1.5}]"}, "whole number"),
        ({"run": "[{repeat: 1e9, stages: [{steps: 1, repeat: 1e9}]}]"}, "over 10000 stages"),
        ({"run": "[{repeat: 2, stages: []}]"}, "the group has no stage"),
        ({"run": "[{repeat: 2, stages: {steps: 1}}]"}, "give a list"),
        ({"run": "[{repeat: 2, name: a, stages: [{steps: 1}]}]"}, "move 'name' into its stages"),
        ({"run": "[{repeat: 2}]"}, "lacks a key"),
        ({"output": "[{thermo: t.csv, columns: [time, presure]}]"}, "did you mean 'pressure'"),
        ({"output": "[{thermo: t.csv, columns: []}]"}, "'columns' is empty"),
        ({"output": "[{thermo: t.csv, every: {log: 2, from: start}}]"}, "'from' cannot be 'start'"),
    ],
)
def test_bad_keys_are_refused(carom, liquid, keys, message):
    assert message in carom.refusal(**liquid, **keys)
