"""Small modules that several tests compile."""

import functools

import rappel

ANY = "strided<[?, ?], offset: ?>"


@functools.cache
def identity(type):
    return rappel.compile(f"func.func @f(%x: {type}) -> {type} {{ return %x : {type} }}").f


@functools.cache
def address(type):
    """Gives the address of the first element that the function sees, which tells whether it has a copy."""
    return rappel.compile(f"""
        func.func @f(%m: {type}) -> index {{
          %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %m
              : {type} -> memref<f32>, index, index, index, index, index
          %start = memref.extract_aligned_pointer_as_index %m : {type} -> index
          %first = affine.apply affine_map<()[start, offset] -> (start + offset * 4)>()[%start, %offset]
          return %first : index
        }}""").f


@functools.cache
def add_to(source="memref<?x?xf32>", target="memref<?x?xf32>"):
    """Adds one matrix to another, an element at a time."""
    return rappel.compile(f"""
        func.func @add_to(%source: {source}, %target: {target}) {{
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %rows = memref.dim %target, %c0 : {target}
          %columns = memref.dim %target, %c1 : {target}
          scf.for %i = %c0 to %rows step %c1 {{
            scf.for %j = %c0 to %columns step %c1 {{
              %x = {"tensor.extract" if source.startswith("tensor") else "memref.load"} %source[%i, %j] : {source}
              %y = memref.load %target[%i, %j] : {target}
              %sum = arith.addf %x, %y : f32
              memref.store %sum, %target[%i, %j] : {target}
            }}
          }}
          return
        }}""").add_to


ADD = """
func.func @add(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
  %sum = arith.addf %a, %b : tensor<?xf32>
  return %sum : tensor<?xf32>
}
"""
