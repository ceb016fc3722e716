//! What the library does with libLLVM and libomp.

mod large;
mod outputs;
#[path = "../library/support.rs"]
mod support;
mod teams;

rappel_testing::main! {
    large::programs_read_them: [LibLlvm],
    large::each_kind_of_object_holds_them: [LibLlvm],
    outputs::each_input_gives_what_the_command_gives: [LibLlvm],
    outputs::the_process_outlives_a_fault_that_is_fatal_to_llvm: [LibLlvm],
    outputs::an_unknown_processor_is_an_error: [LibLlvm],
    teams::a_failure_on_any_thread_of_a_parallel_loop_stops_the_team: [LibOmp],
    teams::a_threadprivate_variable_is_not_that_of_a_dropped_module: [LibOmp],
}
