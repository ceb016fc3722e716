//! Runs the tests beside this file, on the library that cargo has just built. `PYTEST_ADDOPTS` gives pytest its flags.

use std::env::consts::DLL_EXTENSION;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

const NEEDS: &str = "the Python package's tests need Python 3.10 or later with its venv module (Debian's python3-venv), \
                     and PyPI on their first run";

#[test]
fn pytest() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("python");
    let mut pytest = Command::new(environment(&folder.join("environment")));
    pytest.args(["-m", "pytest", "-q", "-p", "no:cacheprovider", "tests"]);
    pytest.env("PYTHONPATH", package(&folder.join("path"))).env("PYTHONDONTWRITEBYTECODE", "1");
    assert!(pytest.status().unwrap().success());
}

/// The interpreter of a virtual environment that has numpy and pytest, which is made on first use.
fn environment(folder: &Path) -> PathBuf {
    let python = folder.join("bin/python");
    let succeeds = |command: &mut Command| command.status().is_ok_and(|status| status.success());
    let marker = folder.join("complete");
    if !(marker.exists() && python.exists()) {
        assert!(succeeds(Command::new("python3").args(["-m", "venv", "--clear"]).arg(folder)), "{NEEDS}");
        let install = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "numpy", "pytest"];
        assert!(succeeds(Command::new(&python).args(install)), "{NEEDS}");
        fs::write(marker, "").unwrap();
    }
    python
}

/// Lays out the package in `folder`, as the wheel has it.
fn package(folder: &Path) -> &Path {
    let package = folder.join("rappel");
    _ = fs::remove_dir_all(&package);
    fs::create_dir_all(&package).unwrap();
    let library = std::env::current_exe().unwrap().with_file_name("librappel_python").with_extension(DLL_EXTENSION);
    symlink(library, package.join("_native.abi3.so")).unwrap();
    for file in Path::new(env!("CARGO_MANIFEST_DIR")).join("python/rappel").read_dir().unwrap().map(Result::unwrap) {
        // `maturin develop` may have left a library of its own there.
        if !package.join(file.file_name()).exists() {
            symlink(file.path(), package.join(file.file_name())).unwrap();
        }
    }
    folder
}
