"""The packages, used away from the checkout."""

import json
import os
import re
import subprocess

import jsonschema
import pytest
import yaml

pytestmark = pytest.mark.long

PROJECT = """
cmake_minimum_required(VERSION 3.22)
project(user C)
find_package(carom 0.1 REQUIRED)
add_executable(by_cmake melt.c)
target_link_libraries(by_cmake PRIVATE carom::carom)
"""


def shell(command, folder, **variables):
    return subprocess.check_output(["bash", "-ec", command], cwd=folder, env=os.environ | variables, text=True)


@pytest.mark.parametrize(
    ("kind", "unpacking"),
    [("TGZ", "mkdir usr; tar xf *.tar.gz -C usr --strip-components=1"), ("DEB", "dpkg -x *.deb .")],
)
def test_a_package_runs_a_scene_and_builds_a_program(carom, kind, unpacking):
    (carom.folder / "CMakeLists.txt").write_text(PROJECT)
    printed = shell(
        f"""cpack -G {kind} --config "$BUILD/CPackConfig.cmake"
        {unpacking}
        test -f usr/share/man/man1/carom.1 -a -f usr/share/carom/scene.schema.json -a -f usr/share/doc/carom/batch.md
        usr/bin/carom run melt --set cells=4
        usr/bin/carom bench --help
        cp usr/share/carom/examples/melt.c .
        export PKG_CONFIG_PATH=$(dirname $(find $PWD/usr -name carom.pc))
        cc melt.c $(pkg-config --cflags --libs carom) -Wl,-rpath,$(pkg-config --variable=libdir carom) -o by_hand
        cmake -B . -G Ninja -DCMAKE_PREFIX_PATH=$PWD/usr && ninja
        for program in by_hand by_cmake; do ./$program usr/share/carom/scenes/melt.yaml cells=4; done""",
        carom.folder,
        BUILD=str(carom.program.parent),
    )
    assert printed.count("step 1000: temperature 0.") == 2
    assert "melt-32k" in printed
    assert json.loads((carom.folder / "out/melt/summary.json").read_text())["status"] == "finished"


def test_the_man_page_has_every_command_and_option(carom, root):
    page = (root / "packaging/carom.1").read_text().replace("\\-", "-")
    for command in re.findall(r"^  ([a-z]+)", carom("--help").stdout, re.MULTILINE):
        assert re.search(rf"^\.BI? {command}\b", page, re.MULTILINE)
        for option in re.findall(r"^  (-\S+)", carom(command, "--help").stdout, re.MULTILINE):
            assert f" {option}" in page


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("sw", "sweep"), ("run --res", "--resume"), ("run --device g", "gpu"), ("bench sin", "sinai-10m")],
)
def test_the_shell_completes(carom, root, typed, offered):
    script = f"""source packaging/completion.bash; COMP_WORDS=(carom {typed}) COMP_CWORD={len(typed.split())}
        _carom "$CAROM"; echo "${{COMPREPLY[@]}}" """
    assert shell(script, root, CAROM=str(carom.program)).split() == [offered]


def test_the_schema_takes_the_shipped_scenes_and_no_unknown_key(carom, root):
    schema = json.loads((carom.program.parent / "scene.schema.json").read_text())
    jsonschema.Draft7Validator.check_schema(schema)
    validator = jsonschema.Draft7Validator(schema)
    for path in root.glob("scenes/*.yaml"):
        validator.validate(yaml.safe_load(path.read_text()))
    for wrong in [
        "dynamics: {thermostat: {tua: 1}}",
        "dynamics: {method: verlett}",
        "walls: {w: {union: [{sphere: {centre: [0, 0]}}]}}",
        "forces: [{pair: lj, sigm: 1}]",
        "run: {steps: 1}",
    ]:
        assert not validator.is_valid(yaml.safe_load(wrong))
    used = set(re.findall(r"#/definitions/(\w+)", json.dumps(schema)))
    assert used == set(schema["definitions"])
