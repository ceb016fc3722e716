// Each function convolves directly and by Winograd's steps, and tells whether the results agree.
// RUN: rappel run %s | FileCheck %s
// CHECK-COUNT-4: 1
// CHECK-NOT: 0

#image = affine_map<(a, b, row, column, n, f, c) -> (a, b, row, column, n, c)>
#filter = affine_map<(a, b, row, column, n, f, c) -> (a, b, c, f)>
#product = affine_map<(a, b, row, column, n, f, c) -> (a, b, row, column, n, f)>
!any = tensor<?x?x?x?xf64>

func.func @varied(%like: !any) -> !any {
  %0 = linalg.map outs(%like : !any) (%old: f64) {
    %n = linalg.index 0 : index
    %h = linalg.index 1 : index
    %w = linalg.index 2 : index
    %c = linalg.index 3 : index
    %mixed = affine.apply affine_map<(n, h, w, c) -> ((n * 3 + h * 5 + w * 7 + c * 2) mod 11)>(%n, %h, %w, %c)
    %number = arith.index_cast %mixed : index to i32
    %x = arith.sitofp %number : i32 to f64
    linalg.yield %x : f64
  }
  return %0 : !any
}

func.func @compare(%a: !any, %b: !any) {
  %yes = arith.constant dense<true> : tensor<i1>
  %bound = arith.constant 1.0e-9 : f64
  %difference = arith.subf %a, %b : !any
  %all = linalg.reduce ins(%difference : !any) outs(%yes : tensor<i1>) dimensions = [0, 1, 2, 3] (%x: f64, %so_far: i1) {
    %size = math.absf %x : f64
    %is_small = arith.cmpf olt, %size, %bound : f64
    %both = arith.andi %so_far, %is_small : i1
    linalg.yield %both : i1
  }
  %verdict = tensor.extract %all[] : tensor<i1>
  vector.print %verdict : i1
  return
}

func.func @two_of_three() {
  %image0 = tensor.empty() : tensor<1x6x4x2xf64>
  %image1 = tensor.cast %image0 : tensor<1x6x4x2xf64> to !any
  %image2 = call @varied(%image1) : (!any) -> !any
  %image = tensor.cast %image2 : !any to tensor<1x6x4x2xf64>
  %filter0 = tensor.empty() : tensor<3x3x3x2xf64>
  %filter1 = tensor.cast %filter0 : tensor<3x3x3x2xf64> to !any
  %filter2 = call @varied(%filter1) : (!any) -> !any
  %filter = tensor.cast %filter2 : !any to tensor<3x3x3x2xf64>
  %start0 = tensor.empty() : tensor<1x4x2x3xf64>
  %start1 = tensor.cast %start0 : tensor<1x4x2x3xf64> to !any
  %start2 = call @varied(%start1) : (!any) -> !any
  %start = tensor.cast %start2 : !any to tensor<1x4x2x3xf64>
  %room = tensor.empty() : tensor<4x4x2x1x1x2xf64>
  %more_room = tensor.empty() : tensor<4x4x2x3xf64>
  %zeros = arith.constant dense<0.0> : tensor<4x4x2x1x1x3xf64>
  %0 = linalg.winograd_input_transform fmr(F_2_3) ins(%image : tensor<1x6x4x2xf64>) outs(%room : tensor<4x4x2x1x1x2xf64>) -> tensor<4x4x2x1x1x2xf64>
  %1 = linalg.winograd_filter_transform fmr(F_2_3) ins(%filter : tensor<3x3x3x2xf64>) outs(%more_room : tensor<4x4x2x3xf64>) -> tensor<4x4x2x3xf64>
  %2 = linalg.contract indexing_maps = [#image, #filter, #product] ins(%0, %1 : tensor<4x4x2x1x1x2xf64>, tensor<4x4x2x3xf64>) outs(%zeros : tensor<4x4x2x1x1x3xf64>) -> tensor<4x4x2x1x1x3xf64>
  %3 = linalg.winograd_output_transform fmr(F_2_3) ins(%2 : tensor<4x4x2x1x1x3xf64>) outs(%start : tensor<1x4x2x3xf64>) -> tensor<1x4x2x3xf64>
  %4 = tensor.cast %3 : tensor<1x4x2x3xf64> to !any
  %direct = linalg.conv_2d_nhwc_fhwc ins(%image2, %filter2 : !any, !any) outs(%start2 : !any) -> !any
  call @compare(%4, %direct) : (!any, !any) -> ()
  return
}

func.func @four_of_three() {
  %image0 = tensor.empty() : tensor<1x10x6x2xf64>
  %image1 = tensor.cast %image0 : tensor<1x10x6x2xf64> to !any
  %image2 = call @varied(%image1) : (!any) -> !any
  %image = tensor.cast %image2 : !any to tensor<1x10x6x2xf64>
  %filter0 = tensor.empty() : tensor<3x3x3x2xf64>
  %filter1 = tensor.cast %filter0 : tensor<3x3x3x2xf64> to !any
  %filter2 = call @varied(%filter1) : (!any) -> !any
  %filter = tensor.cast %filter2 : !any to tensor<3x3x3x2xf64>
  %start0 = tensor.empty() : tensor<1x8x4x3xf64>
  %start1 = tensor.cast %start0 : tensor<1x8x4x3xf64> to !any
  %start2 = call @varied(%start1) : (!any) -> !any
  %start = tensor.cast %start2 : !any to tensor<1x8x4x3xf64>
  %room = tensor.empty() : tensor<6x6x2x1x1x2xf64>
  %more_room = tensor.empty() : tensor<6x6x2x3xf64>
  %zeros = arith.constant dense<0.0> : tensor<6x6x2x1x1x3xf64>
  %0 = linalg.winograd_input_transform fmr(F_4_3) ins(%image : tensor<1x10x6x2xf64>) outs(%room : tensor<6x6x2x1x1x2xf64>) -> tensor<6x6x2x1x1x2xf64>
  %1 = linalg.winograd_filter_transform fmr(F_4_3) ins(%filter : tensor<3x3x3x2xf64>) outs(%more_room : tensor<6x6x2x3xf64>) -> tensor<6x6x2x3xf64>
  %2 = linalg.contract indexing_maps = [#image, #filter, #product] ins(%0, %1 : tensor<6x6x2x1x1x2xf64>, tensor<6x6x2x3xf64>) outs(%zeros : tensor<6x6x2x1x1x3xf64>) -> tensor<6x6x2x1x1x3xf64>
  %3 = linalg.winograd_output_transform fmr(F_4_3) ins(%2 : tensor<6x6x2x1x1x3xf64>) outs(%start : tensor<1x8x4x3xf64>) -> tensor<1x8x4x3xf64>
  %4 = tensor.cast %3 : tensor<1x8x4x3xf64> to !any
  %direct = linalg.conv_2d_nhwc_fhwc ins(%image2, %filter2 : !any, !any) outs(%start2 : !any) -> !any
  call @compare(%4, %direct) : (!any, !any) -> ()
  return
}

func.func @two_of_five() {
  %image0 = tensor.empty() : tensor<1x8x6x2xf64>
  %image1 = tensor.cast %image0 : tensor<1x8x6x2xf64> to !any
  %image2 = call @varied(%image1) : (!any) -> !any
  %image = tensor.cast %image2 : !any to tensor<1x8x6x2xf64>
  %filter0 = tensor.empty() : tensor<3x5x5x2xf64>
  %filter1 = tensor.cast %filter0 : tensor<3x5x5x2xf64> to !any
  %filter2 = call @varied(%filter1) : (!any) -> !any
  %filter = tensor.cast %filter2 : !any to tensor<3x5x5x2xf64>
  %start0 = tensor.empty() : tensor<1x4x2x3xf64>
  %start1 = tensor.cast %start0 : tensor<1x4x2x3xf64> to !any
  %start2 = call @varied(%start1) : (!any) -> !any
  %start = tensor.cast %start2 : !any to tensor<1x4x2x3xf64>
  %room = tensor.empty() : tensor<6x6x2x1x1x2xf64>
  %more_room = tensor.empty() : tensor<6x6x2x3xf64>
  %zeros = arith.constant dense<0.0> : tensor<6x6x2x1x1x3xf64>
  %0 = linalg.winograd_input_transform fmr(F_2_5) ins(%image : tensor<1x8x6x2xf64>) outs(%room : tensor<6x6x2x1x1x2xf64>) -> tensor<6x6x2x1x1x2xf64>
  %1 = linalg.winograd_filter_transform fmr(F_2_5) ins(%filter : tensor<3x5x5x2xf64>) outs(%more_room : tensor<6x6x2x3xf64>) -> tensor<6x6x2x3xf64>
  %2 = linalg.contract indexing_maps = [#image, #filter, #product] ins(%0, %1 : tensor<6x6x2x1x1x2xf64>, tensor<6x6x2x3xf64>) outs(%zeros : tensor<6x6x2x1x1x3xf64>) -> tensor<6x6x2x1x1x3xf64>
  %3 = linalg.winograd_output_transform fmr(F_2_5) ins(%2 : tensor<6x6x2x1x1x3xf64>) outs(%start : tensor<1x4x2x3xf64>) -> tensor<1x4x2x3xf64>
  %4 = tensor.cast %3 : tensor<1x4x2x3xf64> to !any
  %direct = linalg.conv_2d_nhwc_fhwc ins(%image2, %filter2 : !any, !any) outs(%start2 : !any) -> !any
  call @compare(%4, %direct) : (!any, !any) -> ()
  return
}

func.func @one_side() {
  %image0 = tensor.empty() : tensor<1x10x2x2xf64>
  %image1 = tensor.cast %image0 : tensor<1x10x2x2xf64> to !any
  %image2 = call @varied(%image1) : (!any) -> !any
  %image = tensor.cast %image2 : !any to tensor<1x10x2x2xf64>
  %filter0 = tensor.empty() : tensor<3x3x1x2xf64>
  %filter1 = tensor.cast %filter0 : tensor<3x3x1x2xf64> to !any
  %filter2 = call @varied(%filter1) : (!any) -> !any
  %filter = tensor.cast %filter2 : !any to tensor<3x3x1x2xf64>
  %start0 = tensor.empty() : tensor<1x8x2x3xf64>
  %start1 = tensor.cast %start0 : tensor<1x8x2x3xf64> to !any
  %start2 = call @varied(%start1) : (!any) -> !any
  %start = tensor.cast %start2 : !any to tensor<1x8x2x3xf64>
  %room = tensor.empty() : tensor<6x1x2x2x1x2xf64>
  %more_room = tensor.empty() : tensor<6x1x2x3xf64>
  %zeros = arith.constant dense<0.0> : tensor<6x1x2x2x1x3xf64>
  %0 = linalg.winograd_input_transform fmr(F_4_3) ins(%image : tensor<1x10x2x2xf64>) outs(%room : tensor<6x1x2x2x1x2xf64>) -> tensor<6x1x2x2x1x2xf64>
  %1 = linalg.winograd_filter_transform fmr(F_4_3) ins(%filter : tensor<3x3x1x2xf64>) outs(%more_room : tensor<6x1x2x3xf64>) -> tensor<6x1x2x3xf64>
  %2 = linalg.contract indexing_maps = [#image, #filter, #product] ins(%0, %1 : tensor<6x1x2x2x1x2xf64>, tensor<6x1x2x3xf64>) outs(%zeros : tensor<6x1x2x2x1x3xf64>) -> tensor<6x1x2x2x1x3xf64>
  %3 = linalg.winograd_output_transform fmr(F_4_3) ins(%2 : tensor<6x1x2x2x1x3xf64>) outs(%start : tensor<1x8x2x3xf64>) -> tensor<1x8x2x3xf64>
  %4 = tensor.cast %3 : tensor<1x8x2x3xf64> to !any
  %direct = linalg.conv_2d_nhwc_fhwc ins(%image2, %filter2 : !any, !any) outs(%start2 : !any) -> !any
  call @compare(%4, %direct) : (!any, !any) -> ()
  return
}

func.func @main() {
  call @two_of_three() : () -> ()
  call @four_of_three() : () -> ()
  call @two_of_five() : () -> ()
  call @one_side() : () -> ()
  return
}
