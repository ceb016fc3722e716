import ctypes
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import rappel

from kernels import ADD


def loads(library):
    try:
        return bool(ctypes.CDLL(library))
    except OSError:
        return False


needs_libomp = pytest.mark.skipif(not (loads("libomp.so.5") or loads("libomp.so")), reason="there is no libomp")


@needs_libomp
def test_an_exception_comes_out_of_a_parallel_loop():
    def step(i):
        if i == 90:
            raise KeyError(i)

    source = """
        func.func private @step(index)
        func.func @f(%n: index) {
          affine.parallel (%i) = (0) to (symbol(%n)) { func.call @step(%i) : (index) -> () }
          return
        }"""
    module = rappel.compile(source, openmp=True, functions={"step": step})
    with pytest.raises(KeyError):
        module.f(100)
    assert module.f(50) is None


def test_four_threads_compile_call_and_fail_at_once():
    shared = rappel.compile(ADD)

    def work(number):
        values = np.full(20_000, number, np.float32)
        for module in [shared, rappel.compile(ADD)] * 20:
            assert (module.add(values, values) == 2 * number).all()
            with pytest.raises(rappel.ExecutionError):
                module.add(values, values[1:])

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(work, range(4)))


def test_python_runs_during_a_call(python):
    python(
        script="""
        import threading
        module = rappel.compile('''
            func.func @wait(%state: memref<i32>) {
              %one = arith.constant 1 : i32
              %two = arith.constant 2 : i32
              memref.store %one, %state[] : memref<i32>
              scf.while : () -> () {
                %now = memref.atomic_rmw maxs %one, %state[] : (i32, memref<i32>) -> i32
                %goes_on = arith.cmpi ne, %now, %two : i32
                scf.condition(%goes_on)
              } do {
                scf.yield
              }
              return
            }''', opt=0)
        state = np.zeros((), np.int32)
        threading.Thread(target=module.wait, args=[state]).start()
        while not state:
            pass
        state[...] = 2
        """
    )


def test_python_runs_during_compiling(python, tmp_path):
    os.mkfifo(tmp_path / "pipe.mlir")
    python(
        script="""
        import pathlib, threading, time
        def write():
            time.sleep(0.1)
            pathlib.Path("pipe.mlir").write_text(kernels.ADD)
        threading.Thread(target=write).start()
        assert "add" in rappel.compile("pipe.mlir")
        """
    )


@pytest.mark.parametrize("openmp", [False, pytest.param(True, marks=needs_libomp)])
def test_a_forked_child_calls_compiles_and_drops(python, openmp):
    python(
        script=f"""
        import os, sys
        module = rappel.compile(kernels.ADD, openmp={openmp})
        ones = np.ones(10_000, np.float32)
        assert (module.add(ones, ones) == 2).all()
        if child := os.fork():
            sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
        assert (module.add(ones, ones) == 2).all()
        module = rappel.compile(kernels.ADD)
        assert (module.add(ones, ones) == 2).all()
        """
    )


@needs_libomp
def test_the_threads_of_a_destructor_call_the_host(python):
    python(
        script="""
        source = '''
            llvm.func @note()
            llvm.mlir.global_dtors dtors = [@end], priorities = [0 : i32], data = [#llvm.zero]
            llvm.func @end() { omp.parallel { llvm.call @note() : () -> () omp.terminator } llvm.return }'''
        notes = []
        rappel.compile(source, functions={"note": lambda: notes.append(0)}, opt=0).end
        assert len(notes) == 2
        """,
        OMP_NUM_THREADS="2",
    )
