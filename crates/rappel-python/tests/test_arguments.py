import array
import ctypes
import math

import numpy as np
import pytest
import rappel

from kernels import ADD, ANY, add_to, address, identity

DTYPES = {
    "i1": np.bool_,
    "i8": np.int8,
    "i16": np.int16,
    "i32": np.int32,
    "i64": np.int64,
    "si32": np.int32,
    "ui8": np.uint8,
    "ui64": np.uint64,
    "index": np.intp,
    "f16": np.float16,
    "f32": np.float32,
    "f64": np.float64,
    "complex<f32>": np.complex64,
    "complex<f64>": np.complex128,
}


def matrix(rows=4, columns=6):
    return np.arange(rows * columns, dtype=np.float32).reshape(rows, columns)


def frozen(values):
    values.flags.writeable = False
    return values


def misaligned():
    values = np.zeros(97, np.uint8)[1:].view(np.float32).reshape(4, 6)
    values[...] = matrix()
    return values


def field():
    records = np.zeros((4, 6), [("value", np.float32), ("tag", np.uint8)])
    records["value"] = matrix()
    return records["value"]


LAYOUTS = {
    "dense": matrix,
    "transposed": lambda: matrix().T,
    "cropped": lambda: matrix()[1:, 2:],
    "gaps": lambda: matrix()[1::2, ::3],
    "backwards": lambda: matrix()[::-1, ::-2],
    "one row": lambda: matrix()[2:3],
    "new axis": lambda: matrix()[0, :, None],
    "empty": lambda: matrix()[:0],
    "misaligned": misaligned,
    "field": field,
    "swapped bytes": lambda: matrix().astype(np.dtype(np.float32).newbyteorder()),
}
MEMREFS = ["memref<?x?xf32>", f"memref<?x?xf32, {ANY}>", "memref<?x?xf32, strided<[?, 1], offset: 7>>"]


@pytest.mark.parametrize("element", DTYPES)
def test_each_element_type_goes_in_and_out(element):
    values = np.array([[0, 1, 100], [3, 0, 5]]).astype(DTYPES[element])
    result = identity(f"tensor<2x?x{element}>")(values)
    assert result.dtype == values.dtype and np.array_equal(result, values)


@pytest.mark.parametrize(
    ("type", "given", "expected"),
    [
        ("i1", True, True),
        ("i1", np.False_, False),
        ("i8", -128, -128),
        ("i8", 255, -1),
        ("ui8", 255, 255),
        ("si8", 127, 127),
        ("si8", -128, -128),
        ("si16", -5, -5),
        ("i32", np.int64(7), 7),
        ("i64", -(2**63), -(2**63)),
        ("ui64", 2**64 - 1, 2**64 - 1),
        ("index", -3, -3),
        ("f16", 0.1, float(np.float16(0.1))),
        ("bf16", 1 + 2**-8 + 2**-40, 1 + 2**-7),
        ("f32", 0.1, float(np.float32(0.1))),
        ("f32", 3, 3.0),
        ("f64", -math.inf, -math.inf),
        ("complex<f32>", 1 - 2j, 1 - 2j),
        ("complex<f64>", 0.1, 0.1 + 0j),
    ],
)
def test_numbers_go_in_and_out(type, given, expected):
    assert repr(identity(type)(given)) == repr(expected)


@pytest.mark.parametrize(
    ("type", "given", "error"),
    [
        ("i32", 1.5, TypeError),
        ("f32", "1", TypeError),
        ("f32", None, TypeError),
        ("f32", np.ones(2), TypeError),
        ("f32", np.complex64(1j), TypeError),
        ("i1", 2, ValueError),
        ("i8", 256, ValueError),
        ("i8", -129, ValueError),
        ("ui8", -1, ValueError),
        ("si8", 128, ValueError),
        ("si64", 2**63, ValueError),
        ("tensor<si8>", 200, ValueError),
        ("tensor<2xsi8>", np.ones(2, np.uint8), TypeError),
        ("memref<*xsi32>", np.ones(2, np.uint32), TypeError),
        ("i64", 2**200, ValueError),
        ("f64", 10**400, ValueError),
        ("tensor<2xf32>", [1.0, 2.0], TypeError),
        ("tensor<2xf32>", 1.0, TypeError),
        ("tensor<2xf32>", np.ones(2), TypeError),
        ("tensor<2xf32>", np.ones(2, np.int32), TypeError),
        ("tensor<2xi64>", np.ones(2, object), TypeError),
        ("tensor<2xui8>", np.ones(2, np.int8), TypeError),
        ("tensor<2xi1>", np.ones(2, np.uint8), TypeError),
        ("tensor<2xf32>", np.ones((1, 2), np.float32), ValueError),
        ("tensor<2xf32>", np.ones(3, np.float32), ValueError),
        ("memref<f32>", 1.0, TypeError),
        ("memref<2xf32, strided<[3]>>", np.ones(2, np.float32), ValueError),
    ],
)
def test_a_wrong_argument_is_named(type, given, error):
    with pytest.raises(error) as caught:
        identity(type)(given)
    assert f"argument 1 (%x: {type}) of @f" in str(caught.value)


def test_the_number_of_arguments_is_checked():
    with pytest.raises(TypeError, match="takes 2 arguments, but 1 was given"):
        rappel.compile(ADD).add(np.ones(1, np.float32))


def test_a_signless_integer_takes_either_sign():
    assert identity("tensor<?xi8>")(np.array([200], np.uint8)).tolist() == [-56]


@pytest.mark.parametrize("given", [2.5, np.float32(2.5), np.array(2.5, np.float32)])
def test_a_tensor_of_rank_0_takes_a_number(given):
    result = identity("tensor<f32>")(given)
    assert result.shape == () and result == 2.5


@pytest.mark.parametrize("shape", [(), (3,), (2, 0), (2, 1, 3)])
@pytest.mark.parametrize("type", ["tensor<*xf32>", "memref<*xf32>"])
def test_an_unranked_type_takes_any_rank(type, shape):
    values = np.arange(math.prod(shape), dtype=np.float32).reshape(shape).T
    assert np.array_equal(identity(type)(values), values)


def test_any_buffer_is_an_array():
    assert identity("tensor<?xi8>")(b"ab").tolist() == [97, 98]
    assert identity("tensor<?xf64>")(array.array("d", [1, 2])).tolist() == [1, 2]
    assert identity("tensor<?xf64>")(memoryview(array.array("d", [1, 2, 3]))[::-2]).tolist() == [3, 1]
    target = (ctypes.c_float * 2 * 1)((1, 2))
    add_to()(matrix(1, 2), target)
    assert list(target[0]) == [1, 3]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_tensor_takes_any_layout(layout):
    values = LAYOUTS[layout]()
    assert np.array_equal(identity("tensor<?x?xf32>")(values), values)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("type", MEMREFS)
def test_a_memref_is_read_and_written_in_any_layout(type, layout):
    source, target = LAYOUTS[layout](), LAYOUTS[layout]()
    add_to(type, type)(source, target)
    assert np.array_equal(target, 2 * source)


def test_a_broadcast_is_read():
    rows, target = np.broadcast_to(matrix(1), (4, 6)), np.zeros((4, 6), np.float32)
    for type in MEMREFS:
        add_to(type)(rows, target)
    assert np.array_equal(target, len(MEMREFS) * rows)


@pytest.mark.parametrize(
    ("type", "layouts"),
    [
        (MEMREFS[0], {"dense", "one row", "new axis"}),
        (MEMREFS[1], {"dense", "transposed", "cropped", "gaps", "backwards", "one row", "new axis"}),
        (MEMREFS[2], {"dense", "cropped", "one row", "new axis"}),
    ],
)
def test_there_is_no_copy_where_the_layout_allows(type, layouts):
    arrays = {name: make() for name, make in LAYOUTS.items() if name != "empty"}
    assert {name for name, values in arrays.items() if address(type)(values) == values.ctypes.data} == layouts


def test_a_read_only_array_is_read():
    target = matrix()
    add_to()(frozen(matrix()), target)
    assert np.array_equal(target, 2 * matrix())


@pytest.mark.parametrize("layout", ["dense", "gaps"])
def test_a_read_only_array_is_never_written(layout):
    target = frozen(LAYOUTS[layout]())
    with pytest.raises(ValueError, match=r"argument 2 \(%target.*read-only"):
        add_to()(np.ones_like(target), target)
    assert np.array_equal(target, LAYOUTS[layout]())


def test_a_read_only_array_is_not_written_through_a_pointer():
    module = rappel.compile("""
        func.func @poke(%m: memref<?xi8>) {
          %index = memref.extract_aligned_pointer_as_index %m : memref<?xi8> -> index
          %address = arith.index_cast %index : index to i64
          %pointer = llvm.inttoptr %address : i64 to !llvm.ptr
          %one = arith.constant 1 : i8
          llvm.store %one, %pointer : i8, !llvm.ptr
          return
        }""")
    text = bytes(3)
    with pytest.raises(ValueError, match="read-only"):
        module.poke(text)
    assert not any(text)


@pytest.fixture(scope="module")
def clear_first():
    return rappel.compile("""
        func.func @f(%t: tensor<?xf32> {bufferization.writable = true}, %other: tensor<?xf32>) -> (f32, f32) {
          %c0 = arith.constant 0 : index
          %zero = arith.constant 0.0 : f32
          %cleared = tensor.insert %zero into %t[%c0] : tensor<?xf32>
          %new = tensor.extract %cleared[%c0] : tensor<?xf32>
          %old = tensor.extract %other[%c0] : tensor<?xf32>
          return %new, %old : f32, f32
        }""").f


def test_a_writable_tensor_is_copied_if_it_is_read_only(clear_first):
    ones = frozen(np.ones(2, np.float32))
    assert clear_first(ones, ones.copy()) == (0, 1) and ones.all()


def test_a_writable_tensor_is_copied_if_it_overlaps_another(clear_first):
    ones = np.ones(2, np.float32)
    assert clear_first(ones, ones) == (0, 1)


def test_a_tensor_keeps_its_value_while_its_memory_is_written():
    values = np.ones((1, 4), np.float32)
    add_to("tensor<?x?xf32>")(values[:, :3], values[:, 1:])
    assert values.tolist() == [[1, 2, 2, 2]]


def test_memrefs_may_overlap():
    values = np.ones((1, 4), np.float32)
    add_to()(values[:, :3], values[:, 1:])
    assert values.tolist() == [[1, 2, 3, 4]]


def test_overlapping_memrefs_are_not_parted_by_a_copy():
    values = np.ones((1, 8), np.float32)
    with pytest.raises(ValueError, match="overlaps argument 2"):
        add_to()(values[:, :6:2], values[:, 2::2])
    assert values.all() and values.sum() == 8


def test_interleaved_arrays_do_not_overlap():
    values = np.ones((1, 4), np.float32)
    add_to()(values[:, ::2], values[:, 1::2])
    assert values.tolist() == [[1, 2, 1, 2]]


@pytest.mark.parametrize("step", [1, -1])
def test_any_byte_but_0_is_a_true_bool(step):
    module = rappel.compile("""
        func.func @widen(%t: tensor<?xi1>) -> tensor<?xi32> {
          %wide = arith.extui %t : tensor<?xi1> to tensor<?xi32>
          return %wide : tensor<?xi32>
        }
        func.func @move(%m: memref<?xi1>, %from: index, %to: index) {
          %x = memref.load %m[%from] : memref<?xi1>
          memref.store %x, %m[%to] : memref<?xi1>
          return
        }""")
    raw = np.uint8([0, 2, 254, 0])
    bools = raw.view(bool)[::step]
    assert module.widen(bools).tolist() == [0, 1, 1, 0]
    module.move(bools, 1, 0)
    assert raw.tolist() == ([1, 2, 254, 0] if step == 1 else [0, 2, 254, 1])


def test_the_chars_of_c_are_bytes():
    assert identity("tensor<?xi8>")(ctypes.create_string_buffer(b"ab")).tolist() == [97, 98, 0]


def test_a_narrow_index_takes_only_what_fits():
    module = rappel.compile("""
        module attributes {dlti.dl_spec = #dlti.dl_spec<index = 32 : i32>} {
          func.func @f(%x: index) -> index { return %x : index }
        }""")
    assert module.f(-5) == -5
    with pytest.raises(ValueError, match="argument 1.*`index` can hold"):
        module.f(2**32 + 5)
