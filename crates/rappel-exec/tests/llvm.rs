use rappel_exec::{Code, Error, Format, Jit, JitOptions, Level, Machine, Module, Returned, Target};

rappel_testing::main! {
    constructors_run_by_priority_and_thread_locals_work: [LibLlvm],
    calls_the_host_and_the_math_library: [LibLlvm],
    names_every_unresolved_symbol: [LibLlvm],
    writes_ptx: [LibLlvm],
    faults_are_values: [LibLlvm],
    the_layouts_that_need_no_llvm_are_llvms: [LibLlvm],
}

fn run(ir: &str, options: &JitOptions) -> Result<Returned, Error> {
    let mut module = Code::from(Module::parse(ir.as_bytes())?);
    let entry = module.entry("main")?;
    let jit = Jit::new(module, options)?;
    // SAFETY: the programs of this file are sound.
    unsafe { jit.construct().and_then(|()| jit.call(&entry, &[c"program".into()])) }
}

fn emit(ir: &str, target: Target, format: Format) -> Result<String, Error> {
    let bytes = Machine::new(target)?.emit(Module::parse(ir.as_bytes())?, format)?;
    Ok(String::from_utf8_lossy(&bytes).into())
}

fn constructors_run_by_priority_and_thread_locals_work() {
    let ir = "@n = internal thread_local global i32 1
        @llvm.global_ctors = appending global [2 x {i32, ptr, ptr}]
          [{i32, ptr, ptr} {i32 9, ptr @add, ptr null}, {i32, ptr, ptr} {i32 1, ptr @triple, ptr null}]
        define internal void @add() { %a = load i32, ptr @n %b = add i32 %a, 4 store i32 %b, ptr @n ret void }
        define internal void @triple() { %a = load i32, ptr @n %b = mul i32 %a, 3 store i32 %b, ptr @n ret void }
        define internal i32 @main() { %a = load i32, ptr @n ret i32 %a }";
    for level in [Level::O0, Level::O2] {
        assert_eq!(run(ir, &JitOptions { level, ..JitOptions::default() }), Ok(Returned::Integer(7)));
    }
}

fn calls_the_host_and_the_math_library() {
    extern "C" fn eight(count: i32) -> f64 {
        8.0 * f64::from(count)
    }
    let ir = "declare double @eight(i32) declare double @log2(double)
        define double @main(i32 %argc, ptr %argv) {
          %a = call double @eight(i32 %argc) %b = call double @log2(double %a) ret double %b }";
    let options = JitOptions { symbols: vec![("eight".into(), eight as *const _)], ..JitOptions::default() };
    assert_eq!(run(ir, &options), Ok(Returned::Float(3.0)));
}

fn names_every_unresolved_symbol() {
    let ir = "declare void @lost() declare void @gone() define void @main() { call void @lost() call void @gone() ret void }";
    assert_eq!(run(ir, &JitOptions::default()), Err(Error::Unresolved(vec!["gone".into(), "lost".into()])));
}

fn writes_ptx() {
    let target = Target { triple: Some("nvptx64-nvidia-cuda"), cpu: Some("sm_80"), ..Target::default() };
    let ptx = emit("define ptx_kernel void @k() { ret void }", target, Format::Assembly).unwrap();
    assert!(ptx.contains(".target sm_80") && ptx.contains(".entry k"), "{ptx}");
}

fn faults_are_values() {
    let message = |ir, target| emit(ir, target, Format::Object).unwrap_err().to_string();
    assert!(message("define", Target::default()).contains("invalid LLVM IR"));
    assert!(message("", Target { triple: Some("z80-none"), ..Target::default() }).contains("`z80-none`"));
    let bad_assembly = r#"define void @f() { call void asm sideeffect "nonsense", ""() ret void }"#;
    assert!(message(bad_assembly, Target::default()).contains("nonsense"));
}

fn the_layouts_that_need_no_llvm_are_llvms() {
    let triples = "x86_64-linux-gnu x86_64-linux-gnux32 x86_64-apple-macosx x86_64-pc-windows-msvc x86_64-w64-mingw32
        i686-linux-gnu i686-pc-windows-msvc i686-w64-mingw32 i386-apple-darwin aarch64-linux-gnu aarch64_be-linux-gnu
        arm64-apple-ios arm64_32-apple-watchos aarch64-pc-windows-msvc aarch64-linux-gnu_ilp32 aarch64-none-elf
        arm-linux-gnueabihf armv7-linux-androideabi armebv7-none-eabi thumbv7em-none-eabihf armv7-apple-ios
        armv7k-apple-watchos thumbv7-pc-windows-msvc riscv32 riscv64-linux-gnu loongarch32 loongarch64-linux-gnu
        powerpc-linux-gnu powerpc64-linux-gnu powerpc64-linux-musl powerpc64le-linux-gnu powerpc64-unknown-freebsd14
        powerpc64-ibm-aix powerpc-ibm-aix mips-linux-gnu mipsel-linux-gnu mips64el-linux-gnuabi64 mips64-linux-gnuabin32
        sparc-linux-gnu sparc64-linux-gnu s390x-linux-gnu wasm32 wasm32-unknown-emscripten wasm64 wasm32-wasip1
        nvptx-nvidia-cuda nvptx64-nvidia-cuda amdgcn-amd-amdhsa r600 avr bpfel bpfeb hexagon lanai m68k msp430 ve
        xcore xtensa spirv32 spirv64";
    // A build of LLVM may lack any target.
    let machine = |triple| Machine::new(Target { triple: Some(triple), ..Target::default() }).ok();
    let layouts =
        |machine: Machine| (machine.triple().data_layout().unwrap().as_str().to_owned(), machine.data_layout());
    let compared: Vec<_> =
        triples.split_whitespace().filter_map(|triple| Some((triple, layouts(machine(triple)?)))).collect();
    assert!(!compared.is_empty());
    let unlike: Vec<_> = compared.iter().filter(|(_, (ours, theirs))| ours != theirs).collect();
    assert!(unlike.is_empty(), "{unlike:#?}");
}
