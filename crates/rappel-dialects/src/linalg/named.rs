//! The named ops, as a table. [`Formula`] explains the notation for their loops.

use rappel_core::checked_attrs;
use rappel_core::declare::Codec;
use rappel_core::prelude::*;

use super::bodies::Computation::{self, *};
use super::formula::Formula;
use super::rules::{check_fill, check_windows};
use super::syntax::{parse_named, print_named};
use super::view::memoized_maps;
use super::{ElementwiseKind, TypeFn, Yield, structured_ops};
use crate::shapes::TensorOrMemRef;

checked_attrs! {
    /// A stride or a dilation for each dimension of a window.
    Steps = Codec::new("dense `i64` elements", |ctx, attr| {
        attr.as_dense(ctx).is_some_and(|dense| dense.element_type(ctx) == Type::I64)
    });
}

macro_rules! named_ops {
    (
        elementwise { $(#[doc = $doc:literal] $elementwise:ident = $elementwise_name:literal $kind:ident,)* }
        plain { $($plain_doc:literal $plain_body:ident { $($plain:ident = $plain_name:literal $plain_formula:literal,)* })* }
        windowed { $($window_doc:literal $window_body:ident $(($combiner:path))? {
            $($windowed:ident = $window_name:literal $window_formula:literal,)*
        })* }
    ) => {
        structured_ops! {
            $(#[doc = $doc] $elementwise<'a> = $elementwise_name,)*
            $($(#[doc = $plain_doc] #[doc = $plain_formula] $plain<'a> = $plain_name),*),* {
                operands { inputs[*]: Any, outputs[*]: TensorOrMemRef }
                results { results[*]: RankedTensor }
                syntax (parse_named, print_named)
                implied_attr memoized_maps
            }

            $($(#[doc = $window_doc] #[doc = $window_formula] $windowed<'a> = $window_name),*),* {
                operands { inputs[*]: Any, outputs[*]: TensorOrMemRef }
                attrs { strides: Option<Steps>, dilations: Option<Steps> }
                results { results[*]: RankedTensor }
                syntax (parse_named, print_named)
                implied_attr memoized_maps
                verify check_windows
            }

            /// Sets every element to one value.
            Fill<'a> = "linalg.fill" {
                operands { inputs[*]: Any, outputs[*]: TensorOrMemRef }
                results { results[*]: RankedTensor }
                syntax (parse_named, print_named)
                verify check_fill
            }

            /// Copies elements, and converts them to the output's type.
            Copy<'a> = "linalg.copy" {
                operands { inputs[*]: Any, outputs[*]: TensorOrMemRef }
                attrs { cast: Option<TypeFn> }
                results { results[*]: RankedTensor }
                syntax (parse_named, print_named)
            }
        }

        /// Each op's body and loops. One without a formula has a loop for each dimension of its output.
        pub(super) fn rows() -> Vec<(&'static OpDef, Computation, Option<Formula>)> {
            let mut rows = vec![(Fill::DEF, Input, None), (Copy::DEF, Converted, None)];
            rows.extend([$(($elementwise::DEF, Function(ElementwiseKind::$kind), None)),*]);
            $(rows.extend([$(($plain::DEF, $plain_body, Some(Formula($plain_formula)))),*]);)*
            $(
                let body = $window_body $(($combiner))?;
                rows.extend([$(($windowed::DEF, body, Some(Formula($window_formula)))),*]);
            )*
            rows
        }
    };
}

named_ops! {
    elementwise {
        /// The exponential of each element.
        Exp = "linalg.exp" Exp,
        /// The natural logarithm of each element.
        Log = "linalg.log" Log,
        /// The magnitude of each float.
        Abs = "linalg.abs" Abs,
        /// Rounds each element up.
        Ceil = "linalg.ceil" Ceil,
        /// Rounds each element down.
        Floor = "linalg.floor" Floor,
        /// Negates each float.
        NegF = "linalg.negf" NegF,
        /// One over each element.
        Reciprocal = "linalg.reciprocal" Reciprocal,
        /// Rounds each element to the nearest integer, and halves away from zero.
        Round = "linalg.round" Round,
        /// The square root of each element.
        Sqrt = "linalg.sqrt" Sqrt,
        /// One over the square root of each element.
        Rsqrt = "linalg.rsqrt" Rsqrt,
        /// Multiplies each element by itself.
        Square = "linalg.square" Square,
        /// The hyperbolic tangent of each element.
        Tanh = "linalg.tanh" Tanh,
        /// The error function of each element.
        Erf = "linalg.erf" Erf,
        /// Adds elements.
        Add = "linalg.add" Add,
        /// Subtracts elements.
        Sub = "linalg.sub" Sub,
        /// Multiplies elements.
        Mul = "linalg.mul" Mul,
        /// Divides elements. Integers are signed.
        Div = "linalg.div" Div,
        /// Divides unsigned integers.
        DivUnsigned = "linalg.div_unsigned" DivUnsigned,
        /// The greater of two elements. Integers are signed, and a NaN wins.
        Max = "linalg.max" MaxSigned,
        /// The lesser of two elements. Integers are signed, and a NaN wins.
        Min = "linalg.min" MinSigned,
        /// Raises each float to a power.
        PowF = "linalg.powf" PowF,
        /// Chooses between two elements by a third.
        Select = "linalg.select" Select,
    }
    plain {
        "Adds products to its output:" Products {
            Dot = "linalg.dot" "k: k, k -> ()",
            Matvec = "linalg.matvec" "mk: mk, k -> m",
            Vecmat = "linalg.vecmat" "nk: k, kn -> n",
            BatchMatvec = "linalg.batch_matvec" "bmk: bmk, bk -> bm",
            BatchVecmat = "linalg.batch_vecmat" "bnk: bk, bkn -> bn",
            Mmt4D = "linalg.mmt4d" "mnkijl: mkil, nkjl -> mnij",
            BatchMmt4D = "linalg.batch_mmt4d" "bmnkijl: bmkil, bnkjl -> bmnij",
        }
        "Adds products to its output, each factor less its zero point:" Quantized {
            QuantizedMatmul = "linalg.quantized_matmul" "mnk: mk, kn, (), () -> mn",
            QuantizedBatchMatmul = "linalg.quantized_batch_matmul" "bmnk: bmk, bkn, (), () -> bmn",
        }
        "A convolution of one channel:" Products {
            Conv1D = "linalg.conv_1d" "wW: w, W -> w",
            Conv2D = "linalg.conv_2d" "hwHW: hw, HW -> hw",
            Conv3D = "linalg.conv_3d" "dhwDHW: dhw, DHW -> dhw",
        }
        "Fills its output with pseudo-random numbers, from a least value, a greatest one and a seed:" Random {
            FillRng2D = "linalg.fill_rng_2d" "mn: (), (), () -> mn",
        }
    }
    windowed {
        "A convolution:" Products {
            Conv1DNwcWcf = "linalg.conv_1d_nwc_wcf" "nwfWc: nwc, Wcf -> nwf",
            Conv1DNcwFcw = "linalg.conv_1d_ncw_fcw" "nfwcW: ncw, fcW -> nfw",
            Conv2DNhwcHwcf = "linalg.conv_2d_nhwc_hwcf" "nhwfHWc: nhwc, HWcf -> nhwf",
            Conv2DNhwcFhwc = "linalg.conv_2d_nhwc_fhwc" "nhwfHWc: nhwc, fHWc -> nhwf",
            Conv2DNchwFchw = "linalg.conv_2d_nchw_fchw" "nfhwcHW: nchw, fcHW -> nfhw",
            Conv2DNgchwFgchw = "linalg.conv_2d_ngchw_fgchw" "ngfhwcHW: ngchw, fgcHW -> ngfhw",
            Conv2DNgchwGfchw = "linalg.conv_2d_ngchw_gfchw" "ngfhwcHW: ngchw, gfcHW -> ngfhw",
            Conv2DNhwgcGfhwc = "linalg.conv_2d_nhwgc_gfhwc" "nhwgfHWc: nhwgc, gfHWc -> nhwgf",
            Conv3DNdhwcDhwcf = "linalg.conv_3d_ndhwc_dhwcf" "ndhwfDHWc: ndhwc, DHWcf -> ndhwf",
            Conv3DNcdhwFcdhw = "linalg.conv_3d_ncdhw_fcdhw" "nfdhwcDHW: ncdhw, fcDHW -> nfdhw",
        }
        "A convolution of each channel by itself:" Products {
            DepthwiseConv1DNwcWc = "linalg.depthwise_conv_1d_nwc_wc" "nwcW: nwc, Wc -> nwc",
            DepthwiseConv1DNcwCw = "linalg.depthwise_conv_1d_ncw_cw" "nwcW: ncw, cW -> ncw",
            DepthwiseConv1DNwcWcm = "linalg.depthwise_conv_1d_nwc_wcm" "nwcmW: nwc, Wcm -> nwcm",
            DepthwiseConv2DNhwcHwc = "linalg.depthwise_conv_2d_nhwc_hwc" "nhwcHW: nhwc, HWc -> nhwc",
            DepthwiseConv2DNchwChw = "linalg.depthwise_conv_2d_nchw_chw" "nhwcHW: nchw, cHW -> nchw",
            DepthwiseConv2DNhwcHwcm = "linalg.depthwise_conv_2d_nhwc_hwcm" "nhwcmHW: nhwc, HWcm -> nhwcm",
            DepthwiseConv3DNdhwcDhwc = "linalg.depthwise_conv_3d_ndhwc_dhwc" "ndhwDHWc: ndhwc, DHWc -> ndhwc",
            DepthwiseConv3DNcdhwCdhw = "linalg.depthwise_conv_3d_ncdhw_cdhw" "ndhwDHWc: ncdhw, cDHW -> ncdhw",
            DepthwiseConv3DNdhwcDhwcm = "linalg.depthwise_conv_3d_ndhwc_dhwcm" "ndhwmDHWc: ndhwc, DHWcm -> ndhwcm",
        }
        "A convolution, with each factor less its zero point:" Quantized {
            Conv2DNhwcHwcfQ = "linalg.conv_2d_nhwc_hwcf_q" "nhwfHWc: nhwc, HWcf, (), () -> nhwf",
            Conv2DNhwcFhwcQ = "linalg.conv_2d_nhwc_fhwc_q" "nhwfHWc: nhwc, fHWc, (), () -> nhwf",
            Conv2DNchwFchwQ = "linalg.conv_2d_nchw_fchw_q" "nfhwcHW: nchw, fcHW, (), () -> nfhw",
            Conv2DNgchwGfchwQ = "linalg.conv_2d_ngchw_gfchw_q" "ngfhwcHW: ngchw, gfcHW, (), () -> ngfhw",
            Conv2DNhwgcGfhwcQ = "linalg.conv_2d_nhwgc_gfhwc_q" "nhwgfHWc: nhwgc, gfHWc, (), () -> nhwgf",
            Conv3DNdhwcDhwcfQ = "linalg.conv_3d_ndhwc_dhwcf_q" "ndhwfDHWc: ndhwc, DHWcf, (), () -> ndhwf",
            DepthwiseConv2DNhwcHwcQ = "linalg.depthwise_conv_2d_nhwc_hwc_q" "nhwcHW: nhwc, HWc, (), () -> nhwc",
            DepthwiseConv2DNhwcHwcmQ = "linalg.depthwise_conv_2d_nhwc_hwcm_q" "nhwcmHW: nhwc, HWcm, (), () -> nhwcm",
        }
        "The sum of each window:" Pooling(ElementwiseKind::Add) {
            PoolingNwcSum = "linalg.pooling_nwc_sum" "nwcW: nwc, W -> nwc",
            PoolingNcwSum = "linalg.pooling_ncw_sum" "ncwW: ncw, W -> ncw",
            PoolingNhwcSum = "linalg.pooling_nhwc_sum" "nhwcHW: nhwc, HW -> nhwc",
            PoolingNchwSum = "linalg.pooling_nchw_sum" "nchwHW: nchw, HW -> nchw",
            PoolingNdhwcSum = "linalg.pooling_ndhwc_sum" "ndhwcDHW: ndhwc, DHW -> ndhwc",
        }
        "The greatest element of each window:" Pooling(ElementwiseKind::MaxSigned) {
            PoolingNwcMax = "linalg.pooling_nwc_max" "nwcW: nwc, W -> nwc",
            PoolingNcwMax = "linalg.pooling_ncw_max" "ncwW: ncw, W -> ncw",
            PoolingNhwcMax = "linalg.pooling_nhwc_max" "nhwcHW: nhwc, HW -> nhwc",
            PoolingNchwMax = "linalg.pooling_nchw_max" "nchwHW: nchw, HW -> nchw",
            PoolingNdhwcMax = "linalg.pooling_ndhwc_max" "ndhwcDHW: ndhwc, DHW -> ndhwc",
        }
        "The least element of each window:" Pooling(ElementwiseKind::MinSigned) {
            PoolingNwcMin = "linalg.pooling_nwc_min" "nwcW: nwc, W -> nwc",
            PoolingNhwcMin = "linalg.pooling_nhwc_min" "nhwcHW: nhwc, HW -> nhwc",
            PoolingNdhwcMin = "linalg.pooling_ndhwc_min" "ndhwcDHW: ndhwc, DHW -> ndhwc",
        }
        "The greatest unsigned integer of each window:" Pooling(ElementwiseKind::MaxUnsigned) {
            PoolingNwcMaxUnsigned = "linalg.pooling_nwc_max_unsigned" "nwcW: nwc, W -> nwc",
            PoolingNhwcMaxUnsigned = "linalg.pooling_nhwc_max_unsigned" "nhwcHW: nhwc, HW -> nhwc",
        }
        "The least unsigned integer of each window:" Pooling(ElementwiseKind::MinUnsigned) {
            PoolingNwcMinUnsigned = "linalg.pooling_nwc_min_unsigned" "nwcW: nwc, W -> nwc",
            PoolingNhwcMinUnsigned = "linalg.pooling_nhwc_min_unsigned" "nhwcHW: nhwc, HW -> nhwc",
        }
    }
}
