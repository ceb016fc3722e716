import pickle

import numpy as np
import pytest
import rappel

from kernels import ADD

SEVEN = "func.func @seven() -> i32 { %x = arith.constant 7 : i32 return %x : i32 }"
PICK = """
func.func @pick(%t: tensor<?xf32>, %i: index) -> f32 {
  %x = tensor.extract %t[%i] : tensor<?xf32>
  return %x : f32
}
"""


class Printable:
    def __str__(self):
        return SEVEN


@pytest.mark.parametrize(
    "source", [SEVEN, SEVEN.encode(), bytearray(SEVEN.encode()), Printable(), f"\ufeff{SEVEN}\r\n// of a.mlir"]
)
def test_a_source_in_memory(source):
    assert rappel.compile(source).seven() == 7


@pytest.mark.parametrize("kind", [str, lambda path: path])
def test_a_source_in_a_file(tmp_path, kind):
    path = tmp_path / "seven.mlir"
    with pytest.raises(FileNotFoundError, match="seven.mlir"):
        rappel.compile(kind(path))
    path.write_text(SEVEN)
    assert rappel.compile(kind(path)).seven() == 7


def test_a_source_in_bytecode(python, tmp_path):
    (tmp_path / "seven.mlir").write_text(SEVEN)
    python("-m", "rappel", "opt", "seven.mlir", "--emit-bytecode", "-o", "seven.mlirbc")
    for source in tmp_path / "seven.mlirbc", (tmp_path / "seven.mlirbc").read_bytes():
        assert rappel.compile(source).seven() == 7
        assert "constant 7" in rappel.opt(source) and "i32 7" in rappel.to_llvm(source)


@pytest.mark.parametrize("source", [None, 7, [SEVEN]])
def test_what_is_no_source(source):
    with pytest.raises(TypeError, match="source"):
        rappel.compile(source)


def test_a_module_has_its_functions_by_name():
    module = rappel.compile(SEVEN + SEVEN.replace("@seven", '@"__class__"') + SEVEN.replace("@seven", "@a.b"))
    assert list(module) == ["seven", "__class__", "a.b"] and "seven" in dir(module) and "eight" not in module
    assert module["a.b"]() == module["__class__"]() == 7 and isinstance(module, rappel.Module)
    assert repr(module.seven) == "<rappel.Function @seven() -> i32>"
    with pytest.raises(AttributeError, match="no public function @eight"):
        module.eight
    with pytest.raises(KeyError):
        module["eight"]


def test_a_function_that_python_cannot_call_says_why():
    module = rappel.compile(SEVEN + "func.func @f(%v: vector<4xf32>) { return }")
    with pytest.raises(TypeError, match="vector<4xf32>"):
        module.f(np.ones(4, np.float32))
    assert module.seven() == 7


@pytest.mark.parametrize("options", [{"opt": 4}, {"opt": -1}, {"backend": "gcc"}])
def test_a_wrong_option_is_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        rappel.compile(SEVEN, **options)


def test_an_unknown_processor_is_an_error():
    with pytest.raises(rappel.CompileError, match="z80"):
        rappel.compile(SEVEN, cpu="z80")


def test_a_compile_error_has_its_place_and_notes(tmp_path):
    path = tmp_path / "bad.mlir"
    path.write_text(
        'func.func @f(%x: i32) -> f32 {\n  return %x : i32 loc("model.py":12:7)\n}\n'
        "func.func @g() {\n  return %missing : i32\n}\n"
    )
    with pytest.raises(rappel.CompileError) as caught:
        rappel.compile(path)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.file, error.line, error.column) == (str(path), 2, 3)
    assert ("model.py", 12, 7) in [(note.file, note.line, note.column) for note in error.notes]
    assert str(error).startswith(f"{path}:2:3: error: {error.message}\n  return %x")
    assert [each.line for each in error.errors] == [2, 5]


@pytest.mark.parametrize("opt", [0, 2])
def test_a_failed_assertion_raises(opt):
    source = 'func.func @f(%ok: i1) -> i1 { cf.assert %ok, "it is not ok" return %ok : i1 }'
    module = rappel.compile(source, opt=opt)
    for _ in range(2):
        with pytest.raises(rappel.ExecutionError, match="it is not ok"):
            module.f(False)
        assert module.f(True)


def test_indices_and_shapes_are_checked_by_default():
    module, values = rappel.compile(PICK + ADD), np.arange(4, dtype=np.float32)
    with pytest.raises(rappel.ExecutionError, match=r"<source>:3:8: .*tensor\.extract"):
        module.pick(values[:2], 2)
    with pytest.raises(rappel.ExecutionError):
        module.add(values, values[:2])
    assert rappel.compile(PICK, runtime_checks=False).pick(values[:2], 2) == 2


def test_strict_floats_are_summed_in_order():
    source = """
        func.func @sum(%t: tensor<999xf32>, %zero: tensor<f32>) -> tensor<f32> {
          %sum = linalg.reduce { arith.addf } ins(%t : tensor<999xf32>) outs(%zero : tensor<f32>) dimensions = [0]
          return %sum : tensor<f32>
        }"""
    values = np.array([2**24] + [1] * 998, np.float32)
    assert rappel.compile(source, strict_float=True).sum(values, 0) == 2**24


def test_running_out_of_memory_raises():
    module = rappel.compile("""
        func.func @ones(%n: index) -> tensor<?xf32> {
          %one = arith.constant 1.0 : f32
          %t = tensor.splat %one[%n] : tensor<?xf32>
          return %t : tensor<?xf32>
        }""")
    with pytest.raises(rappel.ExecutionError):
        module.ones(2**60)
    assert module.ones(2).tolist() == [1, 1]


def test_it_works_with_no_libllvm(python):
    printed = python(
        RAPPEL_LIBLLVM="/nonexistent",
        script="""
        import pytest
        ones = np.ones(2, np.float32)
        assert not rappel.has_llvm()
        assert rappel.compile(kernels.ADD, opt=0).add(ones, ones).tolist() == [2, 2]
        with pytest.warns(RuntimeWarning, match="libLLVM"):
            assert rappel.compile(kernels.ADD).add(ones, ones).tolist() == [2, 2]
        assert "define" in rappel.to_llvm(kernels.ADD) and rappel.to_object(kernels.ADD).startswith(b"\\x7fELF")
        with pytest.raises(rappel.CompileError, match="libLLVM"):
            rappel.compile(kernels.ADD, backend="llvm")
        with pytest.warns(RuntimeWarning, match="libLLVM"):
            rappel.to_object(kernels.ADD, opt=2)
        """,
    )
    assert printed == ""


def test_a_nested_module_is_left_out_with_a_warning_or_chosen():
    source = f"module @a {{ {SEVEN} }} module @b {{}}"
    with pytest.warns(RuntimeWarning, match="<source>:1:1: this nested module is left out") as warnings:
        assert list(rappel.compile(source, opt=0)) == []
    assert warnings[0].filename == __file__
    assert rappel.compile(source, module="a").seven() == 7


def test_how_the_source_is_read():
    source = f"{SEVEN}\ntransform.yield"
    for read in rappel.compile, rappel.opt, rappel.to_llvm:
        with pytest.raises(rappel.CompileError, match="`drop_transform_script`"):
            read(source)
        read(source, drop_transform_script=True)
        read("func @old()", mlir_version=11)
        with pytest.raises(rappel.CompileError):
            read("func @old()", mlir_version=22)
        with pytest.raises(ValueError, match="mlir_version"):
            read(SEVEN, mlir_version=3)


def test_a_library_is_found_from_the_working_folder(python, tmp_path):
    (tmp_path / "seven.mlir").write_text(SEVEN)
    python("-m", "rappel", "compile", "seven.mlir", "-o", "libseven.so")
    user = "func.func private @seven() -> i32 func.func @f() -> i32 { %x = call @seven() : () -> i32 return %x : i32 }"
    python(script=f"assert rappel.compile({user!r}, shared_libs=['libseven.so']).f() == 7")
