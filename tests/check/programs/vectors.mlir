func.func @main() {
  %c2 = arith.constant 2 : index
  %steps = vector.step : vector<3xindex>
  %limit = vector.broadcast %c2 : index to vector<3xindex>
  %below = arith.cmpi ult, %steps, %limit : vector<3xindex>
  vector.print %below : vector<3xi1>
  %a = arith.constant dense<[0.1, -2.5, 1.0e20]> : vector<3xf32>
  %b = arith.constant dense<3.0> : vector<3xf32>
  %chosen = arith.select %below, %a, %b : vector<3xi1>, vector<3xf32>
  %square = arith.mulf %a, %a : vector<3xf32>
  %fused = vector.fma %chosen, %b, %square : vector<3xf32>
  vector.print %fused : vector<3xf32>
  %rows = vector.broadcast %a : vector<3xf32> to vector<2x3xf32>
  %changed = vector.insert %chosen, %rows[1] : vector<3xf32> into vector<2x3xf32>
  vector.print %changed : vector<2x3xf32>
  %row = vector.extract %changed[1] : vector<3xf32> from vector<2x3xf32>
  %lane = vector.extract %row[%c2] : f32 from vector<3xf32>
  vector.print %lane : f32 punctuation <comma>
  %least = vector.reduction <minimumf>, %a, %lane : vector<3xf32> into f32
  vector.print %least : f32
  %flat = vector.shape_cast %changed : vector<2x3xf32> to vector<6xf32>
  %bits = arith.bitcast %flat : vector<6xf32> to vector<6xi32>
  vector.print %bits : vector<6xi32>
  %mask = vector.constant_mask [1, 2] : vector<2x3xi1>
  %wide = arith.extsi %mask : vector<2x3xi1> to vector<2x3xi32>
  vector.print %wide : vector<2x3xi32>
  %raw = arith.constant dense<"0x01000000FEFFFFFF"> : vector<2xi32>
  vector.print %raw : vector<2xi32>
  vector.print str "a \"quoted\" {line}\0A"
  return
}
