//! `exp`, `tanh`, `erf` and `log` in kernels, beside the C library's.

use std::fs;
use std::process::Command;

use libloading::Library;

use crate::rappel;

unsafe extern "C" {
    safe fn erf(x: f64) -> f64;
}

type Exact = fn(f64) -> f64;

/// Each function, and the most ulp that the manual allows it.
const FUNCTIONS: [(&str, Exact, f64); 4] =
    [("exp", f64::exp, 2.0), ("tanh", f64::tanh, 5.0), ("erf", |x| erf(x), 6.0), ("log", f64::ln, 2.0)];

/// No multiple of a vector's lanes.
const LENGTH: usize = 20_003;

trait Float: Copy + Default + Into<f64> {
    const NAME: &str;
    /// In ulp, of the C library's function on `f64`.
    const ERROR_OF_REFERENCE: f64;
    fn nearest(number: f64) -> Self;
    fn of_bits(bits: u64) -> Self;
    fn ulp(self) -> f64;
}

impl Float for f32 {
    const NAME: &str = "f32";
    const ERROR_OF_REFERENCE: f64 = 0.0;

    fn nearest(number: f64) -> Self {
        number as f32
    }

    fn of_bits(bits: u64) -> Self {
        Self::from_bits((bits >> 32) as u32)
    }

    fn ulp(self) -> f64 {
        (self.abs().next_up() - self.abs()).into()
    }
}

impl Float for f64 {
    const NAME: &str = "f64";
    const ERROR_OF_REFERENCE: f64 = 1.0;

    fn nearest(number: f64) -> Self {
        number
    }

    fn of_bits(bits: u64) -> Self {
        Self::from_bits(bits)
    }

    fn ulp(self) -> f64 {
        self.abs().next_up() - self.abs()
    }
}

pub fn approximated_functions_are_within_their_bounds() {
    let function = |(name, of): (&str, &str)| {
        format!(
            "func.func @{name}_{of}(%x: memref<{LENGTH}x{of}>, %y: memref<{LENGTH}x{of}>) {{
               linalg.map {{ math.{name} }} ins(%x : memref<{LENGTH}x{of}>) outs(%y : memref<{LENGTH}x{of}>)
               return
             }}\n"
        )
    };
    let text: String = FUNCTIONS.iter().flat_map(|row| [(row.0, "f32"), (row.0, "f64")]).map(function).collect();
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("functions.mlir");
    fs::write(&source, text).unwrap();
    for (backend, cpu) in [("llvm", "native"), ("llvm", "x86-64"), ("rappel", "native"), ("rappel", "x86-64")] {
        let (path, mut command) = (folder.path().join(format!("{backend}-{cpu}.so")), Command::new(rappel()));
        command.arg("compile").arg(&source).args(["-O2", "--bare-pointers", "--backend", backend, "--cpu", cpu, "-o"]);
        assert!(command.arg(&path).status().unwrap().success());
        // SAFETY: the library has no constructor.
        let library = unsafe { Library::new(&path) }.unwrap();
        check::<f32>(&library, &format!("{backend} for {cpu}"));
        check::<f64>(&library, &format!("{backend} for {cpu}"));
    }
}

fn check<F: Float>(library: &Library, way: &str) {
    let mut rng = fastrand::Rng::with_seed(0);
    let edges = [0.0, 1.0, f64::INFINITY, f64::NAN, 3e38, 1e-40, 1e-310, 88.7, 88.8, 103.0, 709.7, 709.8, 744.0];
    let mut inputs: Vec<F> = edges.into_iter().flat_map(|x| [x, -x]).map(F::nearest).collect();
    inputs.resize_with(LENGTH, || match rng.usize(..6) {
        0 | 1 => F::of_bits(rng.u64(..)),
        range => F::nearest((2.0 * rng.f64() - 1.0) * [1.5, 7.0, 110.0, 750.0][range - 2]),
    });
    // What is left over after the last whole vector repeats what a vector has had.
    inputs.copy_within(100..103, LENGTH - 3);
    for (name, exact, most_ulp) in FUNCTIONS {
        let mut outputs = vec![F::default(); LENGTH];
        // SAFETY: this is the function's type, and both buffers have its length.
        unsafe {
            let function =
                library.get::<unsafe extern "C" fn(*const F, *mut F)>(format!("{name}_{}", F::NAME)).unwrap();
            function(inputs.as_ptr(), outputs.as_mut_ptr());
        }
        let outputs: Vec<f64> = outputs.into_iter().map(F::into).collect();
        assert!(
            (0..3)
                .all(|at| outputs[100 + at].total_cmp(&outputs[LENGTH - 3 + at]).is_eq() || outputs[100 + at].is_nan())
        );
        for (x, y) in inputs.iter().map(|&x| x.into()).zip(outputs) {
            let (wanted, rounded): (f64, f64) = (exact(x), F::nearest(exact(x)).into());
            let is_right = match rounded {
                _ if wanted.is_nan() => y.is_nan(),
                _ if rounded.is_infinite() || x == 0.0 || x.is_infinite() || wanted == 0.0 => {
                    y.to_bits() == rounded.to_bits()
                }
                _ => (y - wanted).abs() <= (most_ulp + F::ERROR_OF_REFERENCE) * F::nearest(wanted).ulp(),
            };
            let is_beyond_one = matches!(name, "tanh" | "erf") && y.abs() > 1.0;
            assert!(is_right && !is_beyond_one, "{way}: {name} of the {} {x:e} is {y:e}, not {wanted:e}", F::NAME);
        }
    }
}
