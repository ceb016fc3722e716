// REQUIRES: libomp
// RUN: rappel run %s | FileCheck %s --match-full-lines
// RUN: rappel opt %s --mlir-print-op-generic | rappel opt | rappel run - -O2 | FileCheck %s --match-full-lines
// RUN: rappel opt %s --convert-arith-to-llvm | rappel opt --convert-to-llvm | rappel run - | FileCheck %s --match-full-lines

omp.private {type = firstprivate} @copied : i64 copy {
^bb0(%original: !llvm.ptr, %own: !llvm.ptr):
  %value = llvm.load %original : !llvm.ptr -> i64
  llvm.store %value, %own : i64, !llvm.ptr
  omp.yield(%own : !llvm.ptr)
}

omp.declare_mapper @whole : i64 {
^bb0(%variable: !llvm.ptr):
  %map = omp.map.info var_ptr(%variable : !llvm.ptr, i64) map_clauses(tofrom) capture(ByRef) -> !llvm.ptr
  omp.declare_mapper.info map_entries(%map : !llvm.ptr)
}

func.func @add_to(%address: !llvm.ptr, %value: i64) {
  %old = llvm.atomicrmw add %address, %value monotonic : !llvm.ptr, i64
  return
}

func.func @print_and_clear(%address: !llvm.ptr) {
  %zero = arith.constant 0 : i64
  %value = llvm.atomicrmw xchg %address, %zero monotonic : !llvm.ptr, i64
  vector.print %value : i64
  return
}

func.func private @omp_fulfill_event(i64)
    attributes {omp.declare_target = #omp.declaretarget<device_type = (any), capture_clause = (to), automap = false>}

func.func @main() {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c2 = arith.constant 2 : i64
  %c3 = arith.constant 3 : i64
  %c10 = arith.constant 10 : i64
  %sum = llvm.alloca %c1 x i64 : (i64) -> !llvm.ptr
  llvm.store %c0, %sum : i64, !llvm.ptr
  %n = arith.constant 1 : index
  %bounds = omp.map.bounds extent(%n : index)
  %shared = omp.map.info var_ptr(%sum : !llvm.ptr, i64) map_clauses(always, tofrom) capture(ByRef) mapper(@whole) bounds(%bounds) -> !llvm.ptr
  %copy = omp.map.info var_ptr(%sum : !llvm.ptr, i64) map_clauses(implicit) capture(ByCopy) -> !llvm.ptr {name = "sum"}
  omp.target_data map_entries(%shared : !llvm.ptr) use_device_addr(%shared -> %address : !llvm.ptr) {
    func.call @add_to(%address, %c1) : (!llvm.ptr, i64) -> ()
    omp.terminator
  }
  omp.target thread_limit(%c2 : i64) host_eval(%c10 -> %ten : i64) map_entries(%shared -> %a, %copy -> %b : !llvm.ptr, !llvm.ptr)
      private(@copied %sum -> %c [map_idx=0] : !llvm.ptr) {
    func.call @add_to(%a, %ten) : (!llvm.ptr, i64) -> ()
    // CHECK-COUNT-2: 1
    func.call @print_and_clear(%b) : (!llvm.ptr) -> ()
    func.call @print_and_clear(%c) : (!llvm.ptr) -> ()
    omp.terminator
  }
  // CHECK-NEXT: 11
  func.call @print_and_clear(%sum) : (!llvm.ptr) -> ()

  // The update waits for a task, which is done only once its event is fulfilled.
  %back = omp.map.info var_ptr(%sum : !llvm.ptr, i64) map_clauses(from) capture(ByRef) -> !llvm.ptr
  %event = llvm.alloca %c1 x i64 : (i64) -> !llvm.ptr
  omp.parallel num_threads(%c2 : i64) {
    omp.single {
      omp.task depend(taskdependout -> %sum : !llvm.ptr) detach(%event : !llvm.ptr) {
        omp.terminator
      }
      omp.task {
        func.call @add_to(%sum, %c3) : (!llvm.ptr, i64) -> ()
        %handle = llvm.load %event : !llvm.ptr -> i64
        func.call @omp_fulfill_event(%handle) : (i64) -> ()
        omp.terminator
      }
      omp.target_update depend(taskdependin -> %sum : !llvm.ptr) map_entries(%back : !llvm.ptr)
      // CHECK-NEXT: 3
      func.call @print_and_clear(%sum) : (!llvm.ptr) -> ()
      omp.terminator
    }
    omp.terminator
  }
  return
}
