import ctypes as c

import numpy as np
import pytest
import rappel

from kernels import ANY, add_to, address, identity


class Tensor(c.Structure):
    _fields_ = [
        ("data", c.c_void_p),
        ("device_type", c.c_int32),
        ("device_id", c.c_int32),
        ("ndim", c.c_int32),
        ("code", c.c_uint8),
        ("bits", c.c_uint8),
        ("lanes", c.c_uint16),
        ("shape", c.POINTER(c.c_int64)),
        ("strides", c.POINTER(c.c_int64)),
        ("byte_offset", c.c_uint64),
    ]


Deleter = c.CFUNCTYPE(None, c.c_void_p)
OWNER = [("context", c.c_void_p), ("deleter", Deleter)]


class Unversioned(c.Structure):
    _fields_ = [("tensor", Tensor), *OWNER]


class Versioned(c.Structure):
    _fields_ = [("major", c.c_uint32), ("minor", c.c_uint32), *OWNER, ("flags", c.c_uint64), ("tensor", Tensor)]


new_capsule = c.PYFUNCTYPE(c.py_object, c.c_void_p, c.c_char_p, c.c_void_p)(("PyCapsule_New", c.pythonapi))


class Exporter:
    """Describes an array's memory in any way that DLPack allows, and counts the calls of its deleter."""

    def __init__(self, memory, shape, strides=None, major=1, flags=0, **fields):
        self.memory, self.deletions = memory, 0
        self.lists = [numbers and (c.c_int64 * len(numbers))(*numbers) for numbers in (shape, strides)]
        usual = {"data": memory.ctypes.data, "device_type": 1, "code": 2, "bits": 32, "lanes": 1}
        tensor = Tensor(ndim=len(shape), shape=self.lists[0] or None, strides=self.lists[1], **(usual | fields))
        parts = {"tensor": tensor, "deleter": Deleter(self.delete)}
        self.managed = Versioned(major=major, flags=flags, **parts) if major else Unversioned(**parts)
        self.name = b"dltensor_versioned" if major else b"dltensor"

    def delete(self, managed):
        self.deletions += managed == c.addressof(self.managed)

    def __dlpack__(self, **keywords):
        if keywords and isinstance(self.managed, Unversioned):
            raise TypeError("no keywords")
        self.capsule = new_capsule(c.addressof(self.managed), self.name, None)
        return self.capsule


def floats():
    return np.arange(6, dtype=np.float32)


@pytest.mark.parametrize("major", [0, 1])
@pytest.mark.parametrize(
    ("description", "expected"),
    [
        ({"shape": (2, 3)}, [[0, 1, 2], [3, 4, 5]]),
        ({"shape": (2, 2), "strides": (1, 3)}, [[0, 3], [1, 4]]),
        ({"shape": (2, 2), "strides": (0, -2), "byte_offset": 20}, [[5, 3], [5, 3]]),
        ({"shape": (1, 2), "device_type": 3}, [[0, 1]]),
        ({"shape": (0, 2), "data": None}, []),
    ],
)
def test_a_tensor_is_read_and_deleted_once(major, description, expected):
    exporter = Exporter(floats(), major=major, **description)
    assert identity("tensor<?x?xf32>")(exporter).tolist() == expected
    assert exporter.deletions == 1 and "used_dltensor" in repr(exporter.capsule)


def test_a_tensor_of_rank_0_has_no_shape():
    assert identity("tensor<f32>")(Exporter(floats(), (), byte_offset=8)) == 2


def test_a_tensor_is_written_in_place():
    values = floats()
    exporter = Exporter(values, (1, 2), (0, 2), byte_offset=4)
    assert address(f"memref<?x?xf32, {ANY}>")(exporter) == values.ctypes.data + 4
    add_to()(np.full((1, 2), 10, np.float32), exporter)
    assert values.tolist() == [0, 11, 2, 13, 4, 5]


@pytest.mark.parametrize("description", [{"flags": 1}, {"flags": 2}, {"major": 0}])
def test_only_a_tensor_that_is_known_to_be_writable_is_written(description):
    values = floats()
    with pytest.raises(ValueError, match="read-only"):
        add_to()(np.ones((2, 3), np.float32), Exporter(values, (2, 3), **description))
    assert np.array_equal(values, floats())


@pytest.mark.parametrize(
    ("description", "error", "words"),
    [
        ({"device_type": 2}, ValueError, "CPU"),
        ({"data": None}, ValueError, "no memory"),
        ({"data": None, "byte_offset": 8}, ValueError, "no memory"),
        ({"major": 2}, TypeError, "DLPack 2"),
        ({"lanes": 2}, TypeError, "2 lanes"),
        ({"code": 0}, TypeError, "int32"),
    ],
)
def test_a_refused_tensor_is_deleted(description, error, words):
    exporter = Exporter(floats(), (2,), **description)
    with pytest.raises(error, match=f"argument 1.*{words}"):
        identity("tensor<?xf32>")(exporter)
    assert exporter.deletions == 1


def test_the_exporters_refusal_is_the_cause():
    class Refusing:
        def __dlpack__(self, **keywords):
            raise BufferError("detach it first")

    with pytest.raises(TypeError, match="argument 1.*detach it first") as caught:
        identity("tensor<?xf32>")(Refusing())
    assert isinstance(caught.value.__cause__, BufferError)


def test_a_view_that_pytorch_has_yet_to_negate_is_refused():
    exporter = Exporter(floats(), (2,))
    exporter.is_neg = lambda: True
    with pytest.raises(TypeError, match="resolve_neg"):
        identity("tensor<?xf32>")(exporter)


def test_numpys_own_exporter():
    class Hidden:
        __dlpack__ = floats()[::-2].__dlpack__

    assert identity("tensor<?xf32>")(Hidden()).tolist() == [5, 3, 1]


def test_bf16_needs_no_other_package():
    module = rappel.compile("""
        func.func @widen(%t: tensor<?xbf16>) -> tensor<?xf32> {
          %wide = arith.extf %t : tensor<?xbf16> to tensor<?xf32>
          return %wide : tensor<?xf32>
        }""")
    bits = np.array([0x3FC0, 0, 0xC000], np.uint16)
    exporter = Exporter(bits, (2,), (2,), code=4, bits=16)
    assert module.widen(exporter).tolist() == [1.5, -2]
    result = identity("tensor<?xbf16>")(exporter)
    assert result.view(np.uint16).tolist() == [0x3FC0, 0xC000]
    assert module.widen(result).tolist() == [1.5, -2]
    for other in np.uint16, np.float16:
        with pytest.raises(TypeError):
            module.widen(bits.view(other))


def test_a_slice_of_a_pytorch_tensor_with_no_storage_is_refused():
    exporter = Exporter(floats(), (2,), data=40_000)
    exporter.storage_offset = lambda: 10_000
    with pytest.raises(ValueError, match="no memory"):
        identity("tensor<?xf32>")(exporter)
