"""The installed package: its parts, and docs/installation.md followed outside the checkout."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import ampnn
from ampnn import installation
from manual import PAGES, blocks, write_files
from studies import SMALL_STUDY
from support import REFERENCE_CROSS_SECTIONS, ROOT, integrated, refusal, run

PAGE = PAGES["installation"]
IN_CHECKOUT, CREATE, FROM_GIT, FROM_WHEEL, SET_PATHS, PLAIN, BUILD, CMAKE = blocks(PAGE, "sh")
MOMENTA = [[150, 0, 0, 150], [150, 0, 0, -150], [125, 75, 80, 60], [100, 0, -80, -60]]
MOMENTA += [[75, -75, 0, 0]]
SYSTEM_PATH = "/usr/bin:/bin"


def missing_parts(output):
    return set(re.findall(r"^MISSING  (.*?) +for ", output, re.MULTILINE)) - {"MadGraph"}


def assert_prints_the_amplitude(output):
    value = float(output.splitlines()[-1].split()[0])
    assert value == pytest.approx(ampnn.exact("g g -> a a g")(MOMENTA).value, rel=1e-4)


def test_doctor(tmp_path):
    output = run("bash", "-c", IN_CHECKOUT, cwd=ROOT).stdout
    assert output.count("found ") >= 9
    assert not missing_parts(output)

    for name in ("Sherpa", "Sherpa-config"):
        (tmp_path / name).write_text("#!/bin/sh\necho 3.0.1")
        (tmp_path / name).chmod(0o755)
    output = run(shutil.which("ampnn"), "doctor", PATH=str(tmp_path)).stdout
    assert missing_parts(output) == {"Sherpa", "Rivet"}
    assert "Sherpa 3.0.1 is not of the 2.2 series" in output
    assert "rivet is not on PATH: install conda-forge's rivet" in output


def test_a_plugin_for_another_version_is_refused(tmp_path):
    (tmp_path / "plugin.built-for").write_text(f"{ampnn.__version__} 2.2.15\n")
    host = installation.Host("Sherpa", "2.2", "sherpa", tmp_path / "plugin.so")
    with pytest.raises(ampnn.AmpnnError, match=r"no plugin is built for Sherpa 2\.2\.16: run"):
        host.require()


def test_examples_are_copied_and_replace_nothing(tmp_path):
    run("ampnn", "examples", cwd=tmp_path)
    originals = [*ROOT.glob("examples/*"), ROOT / "Run.dat.example"]
    copies = {path.name: path.read_text() for path in tmp_path.glob("examples/*")}
    assert copies == {path.name: path.read_text() for path in originals}
    assert "already exists" in refusal("examples", cwd=tmp_path)


def test_programs_build_with_cmake(tmp_path):
    write_files(PAGE, tmp_path)
    with (tmp_path / "CMakeLists.txt").open("a") as file:
        file.write(f"""
            enable_language(C)
            add_executable(client {ROOT / "tests/programs/olp_client.c"})
            target_link_libraries(client PRIVATE ampnn::olp)
        """)
    assert_prints_the_amplitude(run("bash", "-ec", CMAKE, cwd=tmp_path, LD_LIBRARY_PATH="").stdout)
    (tmp_path / "order").write_text("21 21 -> 22 22 21")
    run("bash", "-c", "example-build/client order 5 </dev/null", cwd=tmp_path, LD_LIBRARY_PATH="")


def test_models_need_no_more_than_the_cxx_library_of_gcc_11():
    names = ["_core*.so", "lib/libampnn.so", "lib/libampnn_olp.so", "lib/libampnn_kernel_*.so"]
    libraries = [path for name in names for path in installation.ROOT.glob(name)]
    assert len(libraries) >= 4
    for library in libraries:
        text = library.read_bytes()
        assert max(map(int, re.findall(rb"GLIBCXX_3\.4\.(\d+)", text)), default=0) <= 29, library
        assert max(map(int, re.findall(rb"CXXABI_1\.3\.(\d+)", text)), default=0) <= 13, library


def shell(script, folder, *search):
    """As a user who has micromamba, and nothing of this test's environment."""
    own = re.compile(r"CONDA_PREFIX|LD_LIBRARY_PATH|(RIVET|LHAPDF|PYTHON|AMPNN).*")
    variables = {key: value for key, value in os.environ.items() if not own.fullmatch(key)}
    variables["PATH"] = ":".join(map(str, [*search, folder.parent / "tools", SYSTEM_PATH]))
    done = subprocess.run(
        ["bash", "-ec", script], cwd=folder, env=variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


@pytest.mark.slow
def test_every_route(tmp_path):
    """One after another, since each takes minutes and builds on the one before."""
    clone, elsewhere, tools = (tmp_path / name for name in ("clone", "elsewhere", "tools"))
    run("git", "clone", ROOT, clone)
    elsewhere.mkdir()
    tools.mkdir()
    (tools / "micromamba").symlink_to(shutil.which("micromamba"))
    activate = CREATE.partition("\n")[2]
    shell(CREATE, clone)

    (elsewhere / "card.yaml").write_text(SMALL_STUDY)
    for name, route in [("git", FROM_GIT), ("wheel", FROM_WHEEL)]:
        shell(f"{activate}pip uninstall -y ampnn\n{route}", clone)
        hidden = clone.rename(tmp_path / "hidden")
        assert not missing_parts(shell(f"{activate}ampnn doctor", elsewhere))
        study = f"ampnn examples {name}; cd {name}; ampnn run ../card.yaml\n"
        output = shell(f"{activate}{study}{SET_PATHS}Sherpa -f Run.dat.example", elsewhere)
        assert (elsewhere / name / "runs/card/report.html").exists()
        cross_section = integrated(re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", output))[0]
        assert cross_section == pytest.approx(REFERENCE_CROSS_SECTIONS[1], rel=0.02)
        hidden.rename(clone)

    # The wheel outlives the environment that built it.
    shutil.rmtree(tmp_path / "ampnn-env")
    shell("micromamba create -y -p ../python -c conda-forge python=3.12", clone)
    shell(PLAIN, clone, tmp_path / "python/bin")
    plain = tmp_path / "plain/bin"
    absent = {"COLLIER", "ONNX Runtime", "LHAPDF", "Keras", "Sherpa", "Rivet", "YODA", "Dask"}
    assert missing_parts(shell("ampnn doctor", elsewhere, plain)) == absent
    script = f"import numpy, ampnn; print(ampnn.load('diphoton-1j')({MOMENTA}).value)"
    assert_prints_the_amplitude(shell(f'python -c "{script}"', elsewhere, plain))

    # This test's own Sherpa, Rivet and compiler are now the user's.
    search = plain, Path(sys.prefix, "bin")
    for stamp in (tmp_path / "plain").rglob("*.built-for"):
        stamp.unlink()
        stamp.with_suffix(".so").unlink()
    assert shell("ampnn doctor", elsewhere, *search).count("run `ampnn build`") == 2
    shell(BUILD, elsewhere, *search)
    assert not {"Sherpa", "Rivet"} & missing_parts(shell("ampnn doctor", elsewhere, *search))
    analyse = (
        f"{sys.executable} {shutil.which('rivet')} --ignore-beams -a AMPNN_DIPHOTON events.hepmc"
    )
    shell(f"{SET_PATHS}Sherpa -f git/Run.dat.example\n{analyse}", elsewhere, *search)
    assert "/AMPNN_DIPHOTON/m_aa" in (elsewhere / "Rivet.yoda").read_text()
    write_files(PAGE, elsewhere)
    assert_prints_the_amplitude(shell(CMAKE, elsewhere, *search))
