import ctypes
import subprocess

import pytest
import rappel

DOUBLE = """
func.func @double(%x: index) -> index {
  %one = arith.constant 1 : index
  %two = arith.addi %one, %one : index
  %y = arith.muli %x, %two : index
  return %y : index
}
"""


@pytest.mark.parametrize(
    "passes", [["canonicalize", "cse"], ["--canonicalize"], ["func.func(canonicalize)"], ["builtin.module(sccp,cse)"]]
)
def test_opt_runs_passes(passes):
    assert "arith.addi" in rappel.opt(DOUBLE) and "arith.addi" not in rappel.opt(DOUBLE, *passes)


def test_opt_prints_as_it_is_told():
    assert '"arith.addi"' in rappel.opt(DOUBLE, generic=True)
    assert 'loc("<source>":4:10)' in rappel.opt(DOUBLE, locations=True)
    assert "my.op" in rappel.opt('"my.op"() : () -> ()', allow_unregistered_dialect=True)


@pytest.mark.parametrize("arguments", [['"my.op"() : () -> ()'], [DOUBLE, "my-pass"]])
def test_opt_raises(arguments):
    with pytest.raises(rappel.CompileError, match="my"):
        rappel.opt(*arguments)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"index_bitwidth": 32}, "define i32 @double"),
        ({"target": "aarch64-unknown-linux-gnu"}, 'target triple = "aarch64'),
        ({"data_layout": "E"}, 'target datalayout = "E"'),
        ({"c_interface": True}, "@_mlir_ciface_double"),
        ({"line_tables": True}, "!DILocation"),
    ],
)
def test_to_llvm_takes_the_commands_options(options, words):
    assert words in rappel.to_llvm(DOUBLE, **options) and words not in rappel.to_llvm(DOUBLE)


@pytest.mark.parametrize("name", rappel.Options.__annotations__)
def test_each_option_is_known_and_checked(name):
    with pytest.raises(TypeError, match=f"`{name}`.*float"):
        rappel.to_llvm(DOUBLE, **{name: 0.5})


def test_an_unknown_option_is_refused():
    with pytest.raises(TypeError, match="optimise"):
        rappel.to_object(DOUBLE, optimise=True)


def test_an_object_links_into_a_library_that_modules_can_call(tmp_path):
    (tmp_path / "double.o").write_bytes(rappel.to_object(DOUBLE))
    subprocess.run(["cc", "-shared", "double.o", "-o", "double.so"], cwd=tmp_path, check=True)
    assert ctypes.CDLL(tmp_path / "double.so").double(21) == 42
    source = """
        func.func private @double(index) -> index
        func.func @f(%x: index) -> index { %y = call @double(%x) : (index) -> index return %y : index }"""
    assert rappel.compile(source, shared_libs=[tmp_path / "double.so"]).f(4) == 8


def test_the_command(python, project, tmp_path):
    model = project / "examples/model.mlir"
    assert python("-m", "rappel", "--version") == f"rappel {rappel.__version__}\n"
    assert python("-m", "rappel", "run", model) == "( 0.731059, 0.268941 )\n"
    assert python("-m", "rappel", "compile", model) == rappel.to_llvm(model)
    assert "missing.mlir" in python("-m", "rappel", "compile", "missing.mlir", status=1)
    python("-m", "rappel", "compile", model, "-o", "model")
    assert subprocess.check_output([tmp_path / "model"]) == b"( 0.731059, 0.268941 )\n"
