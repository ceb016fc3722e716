// RUN: rappel opt %s --split-input-file --verify-diagnostics | FileCheck %s

// CHECK: #dlti.dl_spec<index = 32 : i64, "dlti.endianness" = "big">
module attributes {dlti.dl_spec = #dlti.dl_spec<#dlti.dl_entry<index, 32>, "dlti.endianness" = "big">} {}

// -----

// CHECK: #dlti.target_system_spec<"CPU" = #dlti.target_device_spec<"cores" = 4 : i64>>
module attributes {dlti.target_system_spec = #dlti.target_system_spec<"CPU" = #dlti.target_device_spec<"cores" = 4>>} {}

// -----

// expected-error @+1 {{the key `i8` is given twice}}
module attributes {dlti.map = #dlti.map<i8 = 1, i8 = 2>} {}

// -----

// expected-error @+1 {{the preferred alignment of `i64` is less than its ABI alignment}}
module attributes {dlti.dl_spec = #dlti.dl_spec<i64 = dense<[64, 32]> : vector<2xi64>>} {}

// -----

// expected-error @+1 {{`dlti.color` is not a key of a data layout}}
module attributes {dlti.dl_spec = #dlti.dl_spec<"dlti.color" = 1>} {}

// -----

module attributes {dlti.dl_spec = #dlti.dl_spec<"dlti.endianness" = "big">} {
  // expected-error @+1 {{contradicts that of an enclosing module}}
  module attributes {dlti.dl_spec = #dlti.dl_spec<"dlti.endianness" = "little">} {}
}
