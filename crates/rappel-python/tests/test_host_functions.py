import gc
import weakref

import numpy as np
import pytest
import rappel


def through(inputs, outputs, function, **options):
    """A compiled function that only calls `function`."""
    names = ", ".join(f"%a{index}" for index in range(len(inputs)))
    parameters = ", ".join(f"%a{index}: {type}" for index, type in enumerate(inputs))
    results, types = ", ".join(f"%r{index}" for index in range(len(outputs))), ", ".join(outputs)
    source = f"""
        func.func private @host({", ".join(inputs)}) -> ({types})
        func.func @f({parameters}) -> ({types}) {{
          {results and results + " ="} call @host({names}) : ({", ".join(inputs)}) -> ({types})
          return {results and results + " : " + types}
        }}"""
    return rappel.compile(source, functions={"host": function}, **options).f


@pytest.mark.parametrize("opt", [0, 2])
def test_numbers_go_both_ways(opt):
    types = ["i1", "i8", "ui8", "f16", "f32", "complex<f64>", "index"]
    values = (True, -2, 200, 0.5, 1.5, 1 + 2j, -7)
    assert through(types, types[::-1], lambda *given: given[::-1], opt=opt)(*values) == values[::-1]


def test_tensors_go_both_ways():
    f = through(["tensor<?x?xf32>"], ["tensor<?x?xf32>"], np.transpose)
    values = np.arange(6, dtype=np.float32).reshape(2, 3)
    assert np.array_equal(f(values), values.T)


def test_a_memref_may_be_written_and_kept():
    kept = []

    def host(values):
        values += 1
        kept.append(values)

    values = np.zeros(4, np.int32)
    through(["memref<?xi32, strided<[?], offset: ?>>"], [], host)(values[::-2])
    assert values.tolist() == [0, 1, 0, 1] and not np.shares_memory(kept[0], values)


def test_a_read_only_array_is_not_written_by_way_of_the_host():
    text = bytes(2)
    assert through(["tensor<?xi8>"], ["i8"], lambda values: values.fill(1) or values.sum())(text) == 2
    with pytest.raises(ValueError, match="read-only"):
        through(["memref<?xi8>"], [], lambda values: values.fill(1))(text)
    assert not any(text)


@pytest.mark.parametrize("error", [KeyError("mine"), KeyboardInterrupt()])
def test_an_exception_ends_the_call(error):
    seen = []

    def step(i):
        seen.append(i)
        if i == 2:
            raise error

    source = """
        func.func private @step(index)
        func.func @f(%n: index) {
          affine.for %i = 0 to %n { func.call @step(%i) : (index) -> () }
          return
        }"""
    module = rappel.compile(source, functions={"step": step})
    with pytest.raises(type(error)) as caught:
        module.f(5)
    assert caught.value is error and caught.traceback[-1].name == "step"
    module.f(1)
    assert seen == [0, 1, 2, 0]


@pytest.mark.parametrize(
    ("outputs", "given", "error"),
    [
        (["i32"], None, TypeError),
        (["i8"], 1000, ValueError),
        (["si8"], 200, ValueError),
        (["i32", "i32"], 1, TypeError),
        (["i32", "i32"], (1, 2, 3), TypeError),
        (["tensor<2xf32>"], np.ones(3, np.float32), ValueError),
    ],
)
def test_a_wrong_result_is_named(outputs, given, error):
    with pytest.raises(error, match="@host"):
        through([], outputs, lambda: given)()


def test_a_host_function_may_call_compiled_code():
    factorial = through(["i64"], ["i64"], lambda n: n * factorial(n - 1) if n else 1)
    assert factorial(10) == 3628800
    with pytest.raises(RecursionError):
        factorial(-1)


def test_a_missing_function_is_a_compile_error():
    with pytest.raises(rappel.CompileError, match="nowhere"):
        rappel.compile("func.func private @nowhere()\nfunc.func @f() { call @nowhere() : () -> () return }")
    with pytest.raises(TypeError, match="host"):
        through([], [], 7)


def test_a_cycle_through_a_host_function_is_collected():
    class Owner:
        def answer(self):
            return 42

    owner = Owner()
    owner.f = through([], ["i32"], owner.answer)
    gc.collect()
    assert owner.f() == 42
    function = weakref.ref(owner.f)
    del owner
    gc.collect()
    assert function() is None


@pytest.mark.parametrize(("element", "dtype"), [("i1", "?"), ("f32", "f4"), ("complex<f64>", "c16")])
def test_overlapping_memrefs_keep_each_others_writes(element, dtype):
    def host(first, second):
        first[1] = second[1] = 1

    values = np.zeros(4, dtype)
    through([f"memref<?x{element}>"] * 2, [], host)(values[:3], values[1:])
    assert values.tolist() == [0, 1, 1, 0]


def test_a_memref_that_is_given_twice_is_one_array():
    def host(first, second):
        first += 1
        second += 2

    value = np.zeros((), np.float32)
    through(["memref<f32>"] * 2, [], host)(value, value)
    assert value == 3


@pytest.mark.parametrize(("dtype", "step"), [("=f4", 1), ("=f4", 2), (">f4", 1)])
def test_what_is_written_meanwhile_is_kept(dtype, step):
    values = np.zeros(3 * step, dtype)[::step]

    def host(copy):
        copy[0], values[1], copy[2] = 1, 2, -0.0

    through(["memref<?xf32>"], [], host)(values)
    assert str(values.tolist()) == "[1.0, 2.0, -0.0]"


def test_any_byte_but_0_from_the_host_is_a_true_bool():
    twos, target = np.uint8([2, 2]).view(bool), np.zeros(2, bool)
    result = through(["memref<?xi1>"], ["tensor<?xi1>"], lambda copy: copy.view(np.uint8).fill(2) or twos)(target)
    assert result.tobytes() == target.tobytes() == bytes([1, 1])


def test_a_copy_that_finds_no_memory_is_a_memory_error():
    vast = np.broadcast_to(np.True_, (2**60,))
    with pytest.raises(MemoryError):
        through([], ["tensor<?xi1>"], lambda: vast)()
    source = """
        !strided = memref<?xi1, strided<[?]>>
        func.func private @host(!strided)
        func.func @f(%m: !strided) { call @host(%m) : (!strided) -> () return }"""
    with pytest.raises(MemoryError):
        rappel.compile(source, functions={"host": len}).f(np.ndarray(vast.shape, bool, bytearray(1), strides=(0,)))


def test_a_constant_comes_as_a_read_only_array():
    source = """
        memref.global constant @table : memref<2xi32> = dense<[5, 6]>
        func.func private @host(memref<2xi32>) -> i32
        func.func @f() -> i32 {
          %table = memref.get_global @table : memref<2xi32>
          %x = call @host(%table) : (memref<2xi32>) -> i32
          return %x : i32
        }"""
    assert rappel.compile(source, functions={"host": np.sum}).f() == 11
    with pytest.raises(ValueError, match="read-only"):
        rappel.compile(source, functions={"host": lambda table: table.fill(0)}).f()


def test_a_destructor_calls_its_host_function_unless_that_is_garbage(python):
    printed = python(
        script="""
        import gc
        source = '''
            llvm.func @note()
            llvm.mlir.global_dtors dtors = [@end], priorities = [0 : i32], data = [#llvm.zero]
            llvm.func @end() { llvm.call @note() : () -> () llvm.return }'''
        def leave(is_cycle):
            def note():
                print("noted")
            end = rappel.compile(source, functions={"note": note}, opt=0).end
            note.end = is_cycle and end
        leave(False)
        leave(True)
        gc.collect()
        """
    )
    assert printed == "noted\n"


def test_a_destructor_leaves_an_exception_on_its_way(python):
    printed = python(
        script="""
        source = '''
            llvm.func @note()
            llvm.mlir.global_dtors dtors = [@end], priorities = [0 : i32], data = [#llvm.zero]
            llvm.func @end() { llvm.call @note() : () -> () llvm.return }'''
        try:
            [rappel.compile(source, functions={"note": lambda: print("noted")}, opt=0).end, 1 / 0]
        except ZeroDivisionError:
            print("caught")
        """
    )
    assert printed == "noted\ncaught\n"


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_memref_is_written_back_whatever_its_array_has_become():
    def write(array):
        array.shape, array.dtype = (4,), np.int32
        array[1] = 0x3F800000

    values = np.zeros((2, 2), np.float32)
    through(["memref<2x2xf32>"], [], write)(values)
    assert values.tolist() == [[0, 1], [0, 0]]
