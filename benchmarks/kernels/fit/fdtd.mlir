// Stencil: pressure and velocity of a sound wave, stepped in turn on a staggered grid. Sizes are i32 arguments.
// scalars: 14 241 307
func.func @kernel(%steps: i32, %h: i32, %w: i32, %P: memref<256x320xf32>, %U: memref<256x320xf32>, %V: memref<256x320xf32>) {
  %k0_25 = arith.constant 0.25 : f32
  %k0_5 = arith.constant 0.5 : f32
  %STEPS = arith.index_cast %steps : i32 to index
  %H = arith.index_cast %h : i32 to index
  %W = arith.index_cast %w : i32 to index
  affine.for %t = 0 to %STEPS {
    affine.for %y = 0 to affine_map<()[H] -> (H - 1)>()[%H] {
      affine.for %x = 0 to affine_map<()[W] -> (W - 1)>()[%W] {
        %here = affine.load %P[%y, %x] : memref<256x320xf32>
        %0 = affine.load %P[%y, %x + 1] : memref<256x320xf32>
        %1 = arith.subf %0, %here : f32
        %2 = arith.mulf %1, %k0_25 : f32
        %3 = affine.load %U[%y, %x] : memref<256x320xf32>
        %4 = arith.subf %3, %2 : f32
        affine.store %4, %U[%y, %x] : memref<256x320xf32>
        %5 = affine.load %P[%y + 1, %x] : memref<256x320xf32>
        %6 = arith.subf %5, %here : f32
        %7 = arith.mulf %6, %k0_25 : f32
        %8 = affine.load %V[%y, %x] : memref<256x320xf32>
        %9 = arith.subf %8, %7 : f32
        affine.store %9, %V[%y, %x] : memref<256x320xf32>
      }
    }
    affine.for %y = 1 to affine_map<()[H] -> (H - 1)>()[%H] {
      affine.for %x = 1 to affine_map<()[W] -> (W - 1)>()[%W] {
        %10 = affine.load %U[%y, %x] : memref<256x320xf32>
        %11 = affine.load %U[%y, %x - 1] : memref<256x320xf32>
        %12 = arith.subf %10, %11 : f32
        %13 = affine.load %V[%y, %x] : memref<256x320xf32>
        %14 = arith.addf %12, %13 : f32
        %15 = affine.load %V[%y - 1, %x] : memref<256x320xf32>
        %16 = arith.subf %14, %15 : f32
        %17 = arith.mulf %16, %k0_5 : f32
        %18 = affine.load %P[%y, %x] : memref<256x320xf32>
        %19 = arith.subf %18, %17 : f32
        affine.store %19, %P[%y, %x] : memref<256x320xf32>
      }
    }
  }
  return
}
