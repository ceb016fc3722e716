import gc

import numpy as np
import pytest
import rappel

from kernels import ADD, identity


def test_no_result_is_none_and_several_are_a_tuple():
    module = rappel.compile("""
        func.func @none() { return }
        func.func @three(%t: tensor<2xi8>, %z: complex<f32>) -> (complex<f32>, tensor<2xi8>, i1) {
          %true = arith.constant true
          return %z, %t, %true : complex<f32>, tensor<2xi8>, i1
        }""")
    assert module.none() is None
    number, array, truth = module.three(b"ab", 1j)
    assert (number, array.tolist(), truth) == (1j, [97, 98], True)


def test_a_result_outlives_its_module_and_is_the_callers_to_change():
    ones = np.ones(1000, np.float32)
    add = rappel.compile(ADD).add
    gc.collect()
    view = add(ones, ones)[1:]
    del add
    gc.collect()
    view += 1
    assert (view == 3).all() and (ones == 1).all()


@pytest.mark.parametrize("type", ["tensor<?xf32>", "memref<?xf32>", "memref<?xf32, strided<[?], offset: ?>>"])
def test_a_result_shares_nothing_with_an_argument(type):
    values = np.arange(4, dtype=np.float32)[::-1]
    result = identity(type)(values)
    assert np.array_equal(result, values) and not np.shares_memory(result, values)


def test_a_memref_result_may_be_a_global_a_view_or_given_twice():
    module = rappel.compile("""
        memref.global "private" constant @table : memref<2xi32> = dense<[1, 2]>
        func.func @f() -> (memref<2xi32>, memref<2xi32, strided<[2], offset: 1>>, memref<4xi32>) {
          %table = memref.get_global @table : memref<2xi32>
          %new = memref.alloc() : memref<4xi32>
          affine.for %i = 0 to 4 {
            %x = arith.index_cast %i : index to i32
            affine.store %x, %new[%i] : memref<4xi32>
          }
          %odd = memref.subview %new[1] [2] [2] : memref<4xi32> to memref<2xi32, strided<[2], offset: 1>>
          return %table, %odd, %new : memref<2xi32>, memref<2xi32, strided<[2], offset: 1>>, memref<4xi32>
        }""")
    module.f()[0][0] = 9
    results = module.f()
    del module
    assert [result.tolist() for result in results] == [[1, 2], [1, 3], [0, 1, 2, 3]]


def test_results_and_modules_are_freed(python):
    python(
        script="""
        import resource
        module = rappel.compile(kernels.ADD + '''
            func.func @copy(%m: memref<?xf32>) -> memref<?xf32> {
              %new = bufferization.clone %m : memref<?xf32> to memref<?xf32>
              return %new : memref<?xf32>
            }''', opt=0)
        megabyte = np.ones(1 << 18, np.float32)
        def peak(turns):
            for _ in range(turns):
                module.add(megabyte, megabyte), module.copy(megabyte), rappel.compile(kernels.ADD, opt=0)
            return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        before = peak(10)
        assert peak(100) - before < 30_000
        """
    )


def test_what_is_printed_is_not_held_back(capfd):
    rappel.compile("func.func @f(%x: i32) { vector.print %x : i32\n return }").f(42)
    assert capfd.readouterr().out == "42\n"
