//! What a file test cannot show: the binary's other names, its environment, and failures of the machine.

use std::ffi::CString;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

const RAPPEL: &str = env!("CARGO_BIN_EXE_rappel");
const HALF: &str = "func.func @main() -> f32 {\n  %x = arith.constant 0.5 : f32\n  return %x : f32\n}\n";

/// A folder that holds `in.mlir`.
struct Folder(TempDir);

impl Folder {
    fn with(input: impl AsRef<[u8]>) -> Self {
        let folder = Self(TempDir::new().unwrap());
        fs::write(folder.path("in.mlir"), input).unwrap();
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn names(&self) -> Vec<String> {
        let name = |entry: std::io::Result<fs::DirEntry>| entry.unwrap().file_name().into_string().unwrap();
        let mut names: Vec<_> = fs::read_dir(&self.0).unwrap().map(name).collect();
        names.sort();
        names
    }

    fn rappel(&self, words: &str) -> Command {
        let mut command = Command::new(RAPPEL);
        command.args(words.split(' ')).current_dir(&self.0).env_remove("NO_COLOR").env_remove("CLICOLOR_FORCE");
        command
    }

    /// A process that has opened `out.mlir`, and is stuck in a write to standard error before its second part.
    fn stuck_midway() -> (Self, Child, impl Read) {
        let part: String = (0..20_000).map(|index| format!("func.func private @f{index}()\n")).collect();
        let folder = Self::with(format!("{part}// -----\n{part}"));
        let mut command = folder.rappel("opt in.mlir -o out.mlir --split-input-file --cse --mlir-print-ir-after-all");
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        let mut stderr = BufReader::new(child.stderr.take().unwrap());
        stderr.read_line(&mut String::new()).unwrap();
        (folder, child, stderr)
    }
}

fn printed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn complaint(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn writes_the_same_bytes_on_any_number_of_threads() {
    let aliases = (0..500).map(|n| format!("#loc{n} = loc(\"a.c\":{n}:1)\n#map{n} = affine_map<(i) -> (i + {n})>\n"));
    let small = (0..500).map(|n| {
        let body = format!("%y = affine.apply #map{n}(%x) loc(#loc{n})\nvector.print %y : index\nreturn");
        format!("func.func @f{n}(%x: index) {{\n{body}\n}}\n")
    });
    let sums: String = (1..=25_000).map(|n| format!("%{n} = arith.addi %{}, %0 : i32\n", n - 1)).collect();
    let huge = format!("func.func @huge(%0: i32) -> i32 {{\n{sums}return %25000 : i32\n}}\n");
    let folder = Folder::with(aliases.chain([huge]).chain(small).collect::<String>());
    let on = |threads: u32| printed(&mut folder.rappel(&format!("compile in.mlir --threads {threads}")));
    let alone = on(1);
    assert_eq!(alone.matches(" = add i32 ").count(), 25_000);
    assert!(on(2) == alone && on(7) == alone);
}

#[test]
fn answers_to_the_names_of_mlirs_tools() {
    let folder = Folder::with(HALF);
    printed(folder.rappel("in.mlir -convert-to-llvm -o low.mlir").arg0("/usr/bin/mlir-opt-22"));
    assert!(printed(folder.rappel("-mlir-to-llvmir low.mlir").arg0("mlir-translate")).contains("define float @main"));
    for runner in ["mlir-runner-22.1", "mlir-cpu-runner"] {
        assert_eq!(printed(folder.rappel("low.mlir -O3").arg0(runner)), "5.000000e-01\n");
    }
    let folder = Folder::with("func.func @main() { return }");
    assert!(complaint(folder.rappel("in.mlir").arg0("mlir-runner")).contains("returns void, not f32"));
    printed(folder.rappel("in.mlir -e main -entry-point-result=void").arg0("mlir-runner"));
}

#[test]
fn colour_follows_the_flag_and_the_environment() {
    let folder = Folder::with("}");
    let is_coloured = |command: &mut Command| complaint(command).contains('\x1b');
    assert!(!is_coloured(&mut folder.rappel("opt in.mlir")));
    assert!(is_coloured(&mut folder.rappel("opt in.mlir --color=always")));
    assert!(is_coloured(&mut folder.rappel("--color always opt in.mlir")));
    assert!(!is_coloured(folder.rappel("opt --color never in.mlir").env("CLICOLOR_FORCE", "1")));
    assert!(is_coloured(&mut folder.rappel("opt -color in.mlir")));
    assert!(is_coloured(folder.rappel("opt in.mlir").env("CLICOLOR_FORCE", "1")));
    assert!(!is_coloured(folder.rappel("opt in.mlir").env("CLICOLOR_FORCE", "1").env("NO_COLOR", "1")));
}

#[test]
fn only_llvms_own_back_end_needs_llvm() {
    let folder = Folder::with(HALF);
    printed(folder.rappel("compile in.mlir").env("RAPPEL_LIBLLVM", "/absent"));
    for words in ["run in.mlir --backend llvm", "compile in.mlir -o out.s"] {
        assert!(complaint(folder.rappel(words).env("RAPPEL_LIBLLVM", "/absent")).contains("apt install libllvm22"));
    }
    let unknown = complaint(folder.rappel("run in.mlir --cpu abacus").env("RAPPEL_LIBLLVM", "/absent"));
    assert!(unknown.contains("knows no processor `abacus`, so this needs libLLVM"), "{unknown}");
}

#[test]
fn a_missing_call_of_openmp_points_to_libomp() {
    let folder =
        Folder::with("llvm.func @__kmpc_x()\nllvm.func @main() { llvm.call @__kmpc_x() : () -> ()  llvm.return }");
    assert!(complaint(&mut folder.rappel("run in.mlir")).contains("apt install libomp5"));
}

/// A line that starts with `-` is only in the old text, and one with `+` only in the new.
const UPGRADE: &str = r#"
 // The owner's notice.
-#shift = (i)[n] -> (i + n) // by n
+#shift = affine_map<(i)[n] -> (i + n)> // by n
-!row = type memref<?xf32>
+!row = memref<?xf32>
 
-func @outside(!llvm.ptr<i8, 3>, !llvm.array<4 x float>)
+func.func private @outside(!llvm.ptr<3>, !llvm.array<4 x f32>)
 
-func @f(%row: !row,	// after a tab
+func.func @f(%row: !row,	// after a tab
         %x: i32 loc(#place), %c0: index) -> i32 {
-  %half = constant   0.5 : f32
+  %half = arith.constant   0.5 : f32
   // Above the size.
-  %size = dim %row, // within
-      0 : !row loc(#place)
+  %c0_1 = arith.constant 0 : index loc(#place)
+  %size = memref.dim %row, // within
+      %c0_1 : !row loc(#place)
-  %same = llvm.mlir.cast %x : i32 to !llvm.i32 // gone
-  %back = llvm.mlir.cast %same : !llvm.i32 to i32
+  // gone
-  %sum = "std.addi"(%back, %x) {z = 0x10, a = "//"} : (i32, i32) -> i32
+  %sum = "arith.addi"(%x, %x) {z = 0x10, a = "//"} : (i32, i32) -> i32
-  br ^done
+  cf.br ^done
 ^done:  // The end.
   return %sum : i32
 }
 #place = loc("a.c":1:2) // no line end"#;

#[test]
fn upgrade_changes_only_what_it_must() {
    for (mark, line_end) in [("", "\n"), ("\u{feff}", "\r\n")] {
        let text = |other| {
            let lines = UPGRADE.lines().skip(1).filter(|line| !line.starts_with(other)).map(|line| &line[1..]);
            mark.to_owned() + &lines.collect::<Vec<_>>().join(line_end)
        };
        let (folder, new) = (Folder::with(text('+')), text('-'));
        assert_eq!(printed(&mut folder.rappel("upgrade in.mlir")), new);
        printed(&mut folder.rappel("upgrade --in-place in.mlir"));
        assert_eq!(folder.read("in.mlir"), new);
        assert_eq!(printed(&mut folder.rappel("upgrade in.mlir")), new);
    }
}

#[test]
fn an_error_leaves_the_old_output_whole() {
    let folder = Folder::with(format!("{HALF}}}"));
    fs::write(folder.path("out.ll"), "old").unwrap();
    assert!(complaint(&mut folder.rappel("compile in.mlir -o out.ll")).starts_with("in.mlir:"));
    assert_eq!((folder.read("out.ll"), folder.names().len()), ("old".into(), 2));
}

#[test]
fn output_keeps_links_and_permissions_and_may_replace_the_input() {
    let folder = Folder::with(HALF);
    fs::set_permissions(folder.path("in.mlir"), fs::Permissions::from_mode(0o600)).unwrap();
    symlink("in.mlir", folder.path("link")).unwrap();
    printed(&mut folder.rappel("opt in.mlir -o link"));
    assert!(folder.path("link").is_symlink() && folder.read("in.mlir").starts_with("module {"));
    assert_eq!(fs::metadata(folder.path("in.mlir")).unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(folder.names(), ["in.mlir", "link"]);
}

#[test]
fn a_rewritten_file_keeps_its_mode_its_owner_and_its_other_names() {
    let folder = Folder::with(HALF);
    let out = folder.path("out.ll");
    fs::write(&out, "").unwrap();
    // Only root can give a file away.
    _ = chown(&out, Some(1234), Some(4321));
    fs::set_permissions(&out, fs::Permissions::from_mode(0o2767)).unwrap();
    let facts = || fs::metadata(&out).map(|file| (file.mode(), file.uid(), file.gid())).unwrap();
    let before = facts();
    printed(&mut folder.rappel("compile in.mlir -o out.ll"));
    assert_eq!(facts(), before);

    let wanted = folder.read("out.ll");
    fs::write(&out, "longer than the output\n".repeat(100)).unwrap();
    fs::hard_link(&out, folder.path("twin")).unwrap();
    printed(&mut folder.rappel("compile in.mlir -o out.ll"));
    assert_eq!((folder.read("twin"), folder.read("out.ll")), (wanted.clone(), wanted));
    assert_eq!(folder.names(), ["in.mlir", "out.ll", "twin"]);
}

#[test]
fn the_names_of_standard_output_write_where_it_stands() {
    let folder = Folder::with(HALF);
    let wanted = format!("head\n{}tail\n", printed(&mut folder.rappel("compile in.mlir")));
    symlink("/dev/stdout", folder.path("link")).unwrap();
    for name in ["/dev/stdout", "/dev/fd/1", "/proc/self/fd/1", "/proc/thread-self/fd/1", "link", "/dev/stderr"] {
        let mut file = File::create(folder.path("log")).unwrap();
        writeln!(file, "head").unwrap();
        let mut command = folder.rappel(&format!("compile in.mlir -o {name}"));
        printed(command.stdout(file.try_clone().unwrap()).stderr(file.try_clone().unwrap()));
        writeln!(file, "tail").unwrap();
        assert_eq!(folder.read("log"), wanted, "{name}");
    }
}

#[test]
fn the_names_of_files_that_it_does_not_make_are_refused() {
    let folder = Folder::with(HALF);
    for name in ["x.dylib", "X.DLL", "libx.a", "x.wasm", "x.so --emit obj", "libx.so.1.2 --emit exe"] {
        assert!(
            complaint(&mut folder.rappel(&format!("compile in.mlir -o {name}"))).contains("is the name of"),
            "{name}"
        );
    }
    assert_eq!(folder.names(), ["in.mlir"]);
    printed(&mut folder.rappel("compile in.mlir -o x.so.ll"));
}

#[test]
fn a_plain_file_with_no_extension_becomes_a_program() {
    let folder = Folder::with(HALF);
    for old in ["old", "linked"] {
        fs::write(folder.path(old), "text").unwrap();
    }
    fs::hard_link(folder.path("linked"), folder.path("twin")).unwrap();
    for name in ["new", "old", "linked", "a.out"] {
        printed(folder.rappel(&format!("compile in.mlir -o {name}")).env("TMPDIR", folder.path("")));
        assert_eq!(printed(&mut Command::new(folder.path(name))), "5.000000e-01\n");
    }
    assert_eq!(folder.names(), ["a.out", "in.mlir", "linked", "new", "old", "twin"]);
    printed(folder.rappel("compile in.mlir -o /dev/null").env("CC", "/absent"));
    printed(&mut folder.rappel("compile in.mlir --emit llvm -o text"));
    assert!(folder.read("text").contains("define float @main"));
}

#[test]
fn a_program_ends_as_it_does_under_run() {
    let mains = [
        "func.func @main(%count: i32, %words: !llvm.ptr) -> i32 { return %count : i32 }",
        "func.func @main(%count: i32, %words: !llvm.ptr) {\nvector.print %count : i32\nreturn }",
        "func.func private @main() -> index {\n%x = index.constant -5\nreturn %x : index }",
        "llvm.func @main() -> f64 {\n%x = llvm.mlir.constant(2.5) : f64\nllvm.return %x : f64 }",
        "llvm.func @main() { llvm.return }",
    ];
    for main in mains {
        let (folder, words) = (Folder::with(main), if main.contains("%count") { &["a", "b"][..] } else { &[] });
        printed(&mut folder.rappel("compile in.mlir -o program"));
        let linked = Command::new(folder.path("program")).args(words).output().unwrap();
        assert_eq!(linked, folder.rappel("run in.mlir --").args(words).output().unwrap(), "{main}");
    }
}

#[test]
fn a_signal_during_the_link_leaves_no_file() {
    let folder = Folder::with(HALF);
    // This linker goes on until its output has no reader.
    fs::write(folder.path("cc"), "kill $PPID; while echo; do sleep 0.05; done").unwrap();
    let mut command = folder.rappel("compile in.mlir -o program");
    let status = command.env("CC", "sh cc").env("TMPDIR", folder.path("")).status().unwrap();
    assert_eq!((status.signal(), folder.names()), (Some(libc::SIGTERM), vec!["cc".into(), "in.mlir".into()]));
}

#[test]
fn a_limit_on_the_address_space_means_fewer_threads() {
    let folder = Folder::with(HALF);
    for (resource, bytes) in [(libc::RLIMIT_AS, 4 << 30), (libc::RLIMIT_AS, 250 << 20), (libc::RLIMIT_DATA, 1 << 30)] {
        let mut command = folder.rappel("compile in.mlir --threads 64");
        let limit = libc::rlimit { rlim_cur: bytes, rlim_max: bytes };
        // SAFETY: `setrlimit` may be called between `fork` and `exec`.
        unsafe { command.pre_exec(move || Ok(_ = libc::setrlimit(resource, &limit))) };
        assert!(printed(&mut command).contains("@main"));
    }
}

#[test]
fn reports_the_same_first_errors_on_any_number_of_threads() {
    let faults = ["return %x : i32", "arith.nothing", "memref.dma_wait %m[], %i : memref<i32>\nreturn"];
    for faults in [&faults[..], &faults[..1], &faults[1..2], &faults[2..]] {
        let function = |n: usize| {
            let body = if n.is_multiple_of(2) { faults[n % faults.len()] } else { "return" };
            format!("func.func @f{n}(%x: i32, %i: index, %m: memref<i32>) {{\n{body}\n}}\n")
        };
        let folder = Folder::with((0..600).map(function).collect::<String>());
        let on = |threads: u32| complaint(&mut folder.rappel(&format!("compile in.mlir --threads {threads}")));
        let alone = on(1);
        let lines: Vec<u32> = alone.lines().filter_map(|line| line.split(':').nth(1)?.parse().ok()).collect();
        assert!(lines.len() == 100 && lines.is_sorted() && lines[0] == 2, "{alone}");
        assert!(alone.ends_with("the first 100 are shown, which is the limit\n") && on(5) == alone);
    }
}

#[test]
fn a_wrong_guess_is_fatal_only_for_tests() {
    let folder = Folder::with("func.func @f() {\n  \"x.y\"() {a = #x.y<a//b>} : () -> ()\n  return\n}\n");
    let mut command = folder.rappel("opt in.mlir --allow-unregistered-dialect");
    assert!(printed(&mut command).contains("#x.y<a//b>"));
    assert_eq!(command.env("RAPPEL_FATAL_RETRY", "1").output().unwrap().status.code(), Some(101));
}

#[test]
fn pipes_and_devices_are_written_directly() {
    let folder = Folder::with(HALF);
    assert!(printed(&mut folder.rappel("compile in.mlir -o /dev/stdout")).contains("@main"));
    let pipe = CString::new(folder.path("pipe").as_os_str().as_bytes()).unwrap();
    // SAFETY: the path is a C string.
    assert_eq!(unsafe { libc::mkfifo(pipe.as_ptr(), 0o600) }, 0);
    let mut writer = folder.rappel("compile in.mlir -o pipe").spawn().unwrap();
    assert!(folder.read("pipe").contains("@main") && writer.wait().unwrap().success());
}

#[test]
fn output_that_cannot_be_written_is_an_error() {
    let folder = Folder::with(HALF);
    assert!(complaint(&mut folder.rappel("compile in.mlir -o absent/out.ll")).contains("cannot write absent/out.ll"));
    if Path::new("/dev/full").exists() {
        let full = || File::create("/dev/full").unwrap();
        let on_a_file = ["compile in.mlir", "run in.mlir", "opt in.mlir", "upgrade in.mlir"];
        for words in on_a_file.into_iter().chain(["--help", "opt --help", "--version", "ops", "completions bash"]) {
            assert!(complaint(folder.rappel(words).stdout(full())).contains("No space left"), "{words}");
        }
        complaint(folder.rappel("opt in.mlir --cse --mlir-print-ir-after-all").stderr(full()));
    }
    let mut limited = folder.rappel("compile in.mlir -o out.ll");
    let limit = libc::rlimit { rlim_cur: 10, rlim_max: 10 };
    // SAFETY: `setrlimit` may be called between `fork` and `exec`.
    unsafe {
        limited.pre_exec(move || {
            libc::setrlimit(libc::RLIMIT_FSIZE, &limit);
            Ok(())
        })
    };
    assert!(complaint(&mut limited).contains("cannot write out.ll: File too large"));
    assert_eq!(folder.names(), ["in.mlir"]);
}

#[test]
fn a_closed_standard_output_is_an_error_once_it_is_written() {
    let folder = Folder::with(HALF);
    let closed = |words| {
        let mut command = folder.rappel(words);
        // SAFETY: `close` may be called between `fork` and `exec`.
        unsafe { command.pre_exec(|| Ok(_ = libc::close(libc::STDOUT_FILENO))) };
        command
    };
    for words in ["compile in.mlir", "run in.mlir", "--help"] {
        assert!(complaint(&mut closed(words)).contains("cannot write to standard output"), "{words}");
    }
    printed(&mut closed("compile in.mlir -o out.ll"));
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let (folder, (reader, writer)) = (Folder::with(HALF), std::io::pipe().unwrap());
    drop(reader);
    let output = folder.rappel("compile in.mlir").stdout(writer).output().unwrap();
    assert!(output.stderr.is_empty() && output.status.signal().is_none());
}

#[test]
fn a_kill_leaves_no_file() {
    for signal in [libc::SIGTERM, libc::SIGKILL] {
        let (folder, mut child, _stderr) = Folder::stuck_midway();
        // SAFETY: it has no preconditions.
        unsafe { libc::kill(child.id() as i32, signal) };
        assert_eq!(child.wait().unwrap().signal(), Some(signal));
        assert_eq!(folder.names(), ["in.mlir"]);
    }
}

#[test]
fn an_input_that_shrinks_is_an_error() {
    let (folder, mut child, stderr) = Folder::stuck_midway();
    File::create(folder.path("in.mlir")).unwrap();
    assert!(std::io::read_to_string(stderr).unwrap().ends_with("was cut short while it was being read\n"));
    assert_eq!(child.wait().unwrap().code(), Some(1));
    assert_eq!(folder.names(), ["in.mlir"]);
}
