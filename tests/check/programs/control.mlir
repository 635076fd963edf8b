func.func private @printF64(f64)
func.func private @printComma()

func.func @gcd(%x: i64, %y: i64) -> i64 {
  %zero = arith.constant 0 : i64
  cf.br ^test(%x, %y : i64, i64)
^test(%a: i64, %b: i64):
  %done = arith.cmpi eq, %b, %zero : i64
  cf.cond_br %done, ^exit(%a : i64), ^again
^again:
  %rest = arith.remsi %a, %b : i64
  cf.br ^test(%b, %rest : i64, i64)
^exit(%result: i64):
  return %result : i64
}

func.func @main() {
  %c0 = index.constant 0
  %c1 = index.constant 1
  %c5 = index.constant 5
  %a = arith.constant 84 : i64
  %b = arith.constant 36 : i64
  %gcd = call @gcd(%a, %b) : (i64, i64) -> i64
  %real_gcd = arith.sitofp %gcd : i64 to f64
  call @printF64(%real_gcd) : (f64) -> ()
  call @printComma() : () -> ()

  %grown:2 = scf.while (%i = %c0, %x = %a) : (index, i64) -> (i64, index) {
    %more = index.cmp slt(%i, %c5)
    scf.condition(%more) %x, %i : i64, index
  } do {
  ^bb0(%y: i64, %j: index):
    %next = index.add %j, %c1
    %twice = arith.addi %y, %y : i64
    scf.yield %next, %twice : index, i64
  }
  vector.print %grown#0 : i64

  affine.for %i = -1 to 4 {
    %picked = scf.index_switch %i -> i64
    case 0 { scf.yield %a : i64 }
    case 2 { scf.yield %b : i64 }
    default { scf.yield %gcd : i64 }
    %chosen = affine.if affine_set<(d0) : (d0 >= 0, d0 mod 3 == 0)>(%i) -> i64 {
      affine.yield %a : i64
    } else {
      %inner = scf.execute_region -> i64 { scf.yield %picked : i64 }
      affine.yield %inner : i64
    }
    vector.print %chosen : i64
    %far = affine.apply affine_map<(d0) -> (d0 * 17)>(%i)
    %parts:3 = affine.delinearize_index %far into (%c5, 3) : index, index, index
    %again = affine.linearize_index [%parts#0, %parts#2, %parts#1] by (3, %c5) : index
    vector.print %again : index
  }

  %sum = scf.parallel (%i, %j) = (%c0, %c1) to (%c5, %c5) step (%c1, %c1) init (%c5) -> index {
    %product = index.mul %i, %j
    scf.reduce(%product : index) {
    ^bb0(%x: index, %y: index):
      %both = index.add %x, %y
      scf.reduce.return %both : index
    }
  }
  vector.print %sum : index
  %extremes:3 = affine.parallel (%i) = (-3) to (4) step (2) reduce ("muli", "andi", "addf") -> (i64, i64, f32) {
    %wide = arith.index_cast %i : index to i64
    %real = arith.uitofp %wide : i64 to f32
    affine.yield %wide, %wide, %real : i64, i64, f32
  }
  vector.print %extremes#0 : i64
  vector.print %extremes#1 : i64
  vector.print %extremes#2 : f32

  %huge = arith.constant -77 : i64
  %low, %high = arith.mului_extended %huge, %a : i64
  %total, %carry = arith.addui_extended %huge, %a : i64, i1
  vector.print %high : i64
  vector.print %carry : i1
  %x = arith.constant 0.75 : f32
  %e = math.exp %x : f32
  %p = math.powf %e, %x : f32
  %r = math.rsqrt %p : f32
  %finite = math.isfinite %r : f32
  cf.assert %finite, "finite"
  vector.print %r : f32
  return
}
