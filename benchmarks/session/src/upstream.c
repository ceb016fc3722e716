// Takes a function's text, its name and its argument as three lines, and answers with its result and the nanoseconds
// from the text to that result. The context and the pass manager are made once, and LLVM does not optimise.

#define _POSIX_C_SOURCE 200809L
#include <mlir-c/ExecutionEngine.h>
#include <mlir-c/Pass.h>
#include <mlir-c/RegisterEverything.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static long long now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void complain(MlirStringRef text, void *unused) { fwrite(text.data, 1, text.length, stderr); }

static MlirStringRef line(char *room, int size) {
  if (!fgets(room, size, stdin)) exit(0);
  return mlirStringRefCreate(room, strcspn(room, "\n"));
}

int main(void) {
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  mlirRegisterAllDialects(registry);
  mlirRegisterAllPasses();
  MlirContext context = mlirContextCreateWithRegistry(registry, false);
  mlirRegisterAllLLVMTranslations(context);
  MlirPassManager passes = mlirPassManagerCreate(context);
  MlirStringRef pipeline = mlirStringRefCreateFromCString(
      "builtin.module(convert-scf-to-cf,convert-arith-to-llvm,convert-cf-to-llvm,convert-func-to-llvm,"
      "reconcile-unrealized-casts)");
  if (mlirLogicalResultIsFailure(mlirParsePassPipeline(mlirPassManagerGetAsOpPassManager(passes), pipeline, complain, 0)))
    return 1;

  for (;;) {
    char rooms[3][4096];
    MlirStringRef text = line(rooms[0], 4096), name = line(rooms[1], 4096);
    long long argument = atoll(line(rooms[2], 4096).data), start = now();
    MlirModule module = mlirModuleCreateParse(context, text);
    if (mlirModuleIsNull(module)) return 1;
    if (mlirLogicalResultIsFailure(mlirPassManagerRunOnOp(passes, mlirModuleGetOperation(module)))) return 1;
    MlirExecutionEngine engine = mlirExecutionEngineCreate(module, 0, 0, 0, false, false);
    if (mlirExecutionEngineIsNull(engine)) return 1;
    long long (*function)(long long) = (long long (*)(long long))mlirExecutionEngineLookup(engine, name);
    if (!function) return 1;
    long long result = function(argument), end = now();
    mlirExecutionEngineDestroy(engine);
    mlirModuleDestroy(module);
    printf("%lld %lld\n", result, end - start);
    fflush(stdout);
  }
}
