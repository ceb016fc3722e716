//! Ops on views of two dimensions, and on tensors that are kept elsewhere.

use super::writer::{Id, Kind, Writer};

/// The value that stands for the program's global.
pub const GLOBAL: Id = 0;

impl Writer {
    /// Writes one of these ops.
    pub fn compute_rarely(&mut self) {
        match self.rng.u8(..8) {
            0 => self.product(),
            1 => self.move_column(),
            2 => self.take_block(),
            3 => self.two_outputs(),
            4 => self.copy(),
            _ if self.is_parallel => self.copy(),
            5 => self.store_global(),
            _ => self.load_global(),
        }
    }

    /// A tensor in scope, and the name and the type of its view with two rows.
    fn matrix(&mut self, length: usize) -> (Id, Id, String) {
        let (kind, columns) = (Kind::of(length), length / 2);
        let (source, view, ty) = (self.pick(kind), self.label(), format!("tensor<2x{columns}xindex>"));
        self.line(format!(
            "%{view} = tensor.expand_shape %{source} [[0, 1]] output_shape [2, {columns}] : {kind} into {ty}"
        ));
        (source, view, ty)
    }

    fn flatten(&mut self, length: usize, text: String, compute: impl Fn(&[Vec<u64>]) -> Vec<u64> + 'static) {
        let (kind, matrix) = (Kind::of(length), self.label());
        self.line(format!("%{matrix} = {text}"));
        self.op(
            kind,
            format!("tensor.collapse_shape %{matrix} [[0, 1]] : tensor<2x{}xindex> into {kind}", length / 2),
            compute,
        );
    }

    fn product(&mut self) {
        let [(a, left, ty), (b, right, _), (c, sum, _)] = [4; 3].map(|length| self.matrix(length));
        let maps = ["i, k", "k, j", "i, j"].map(|indices| format!("affine_map<(i, j, k) -> ({indices})>")).join(", ");
        let text = format!(
            "linalg.generic {{indexing_maps = [{maps}], iterator_types = [\"parallel\", \"parallel\", \"reduction\"]}} \
             ins(%{left}, %{right} : {ty}, {ty}) outs(%{sum} : {ty}) {{ ^at(%a: index, %b: index, %c: index): \
             %p = arith.muli %a, %b : index %s = arith.addi %c, %p : index linalg.yield %s : index }} -> {ty}"
        );
        self.flatten(4, text, move |v| {
            let term = |at: usize, k: usize| v[a][at / 2 * 2 + k].wrapping_mul(v[b][k * 2 + at % 2]);
            (0..4).map(|at| v[c][at].wrapping_add(term(at, 0)).wrapping_add(term(at, 1))).collect()
        });
    }

    /// Through a slice that leaves out a dimension.
    fn move_column(&mut self) {
        let (source, view, ty) = self.matrix(8);
        let (from, to, kind) = (self.below(4), self.below(4), Kind::of(2));
        let text = format!("tensor.extract_slice %{view}[0, %{from}] [2, 1] [1, 1] : {ty} to {kind}");
        self.op(kind, text, move |v| vec![v[source][v[from][0] as usize], v[source][v[from][0] as usize + 4]]);
        let column = self.pick(kind);
        let text = format!("tensor.insert_slice %{column} into %{view}[0, %{to}] [2, 1] [1, 1] : {kind} into {ty}");
        self.flatten(8, text, move |v| {
            let (mut elements, to) = (v[source].clone(), v[to][0] as usize);
            (elements[to], elements[to + 4]) = (v[column][0], v[column][1]);
            elements
        });
    }

    /// Its rows are not next to each other, so it cannot be flattened in place.
    fn take_block(&mut self) {
        let ((source, view, ty), from) = (self.matrix(8), self.below(3));
        let text = format!("tensor.extract_slice %{view}[0, %{from}] [2, 2] [1, 1] : {ty} to tensor<2x2xindex>");
        self.flatten(4, text, move |v| [0, 1, 4, 5].map(|at| v[source][v[from][0] as usize + at]).into());
    }

    fn two_outputs(&mut self) {
        let kind = self.any_kind();
        let ([input, first, second], map) = ([kind; 3].map(|kind| self.pick(kind)), "affine_map<(i) -> (i)>");
        let results = self.fresh(&[kind; 2]);
        self.line(format!(
            "%{}, %{} = linalg.generic {{indexing_maps = [{map}, {map}, {map}], iterator_types = [\"parallel\"]}} \
             ins(%{input} : {kind}) outs(%{first}, %{second} : {kind}, {kind}) {{ ^at(%in: index, %a: index, %b: index): \
             %s = arith.addi %in, %b : index linalg.yield %s, %a : index, index }} -> ({kind}, {kind})",
            results[0], results[1]
        ));
        self.in_scope.extend(&results);
        self.step(move |machine| {
            let v = &machine.values;
            let sums = v[input].iter().zip(&v[second]).map(|(a, b)| a.wrapping_add(*b)).collect();
            machine.write(&results, vec![sums, v[first].clone()]);
        });
    }

    fn copy(&mut self) {
        let kind = self.any_kind();
        let source = self.pick(kind);
        let text = if self.rng.bool() {
            format!("bufferization.alloc_tensor() copy(%{source}) : {kind}")
        } else {
            let (length, shape) = (self.constant(kind.length()), self.label());
            self.line(format!("%{shape} = tensor.from_elements %{length} : tensor<1xindex>"));
            format!("tensor.reshape %{source}(%{shape}) : ({kind}, tensor<1xindex>) -> {kind}")
        };
        self.op(kind, text, move |v| v[source].clone());
    }

    fn store_global(&mut self) {
        let source = self.pick(self.kinds[GLOBAL]);
        self.line(format!("ml_program.global_store @{} = %{source} : {}", self.global, self.kinds[GLOBAL]));
        self.step(move |machine| machine.values[GLOBAL] = machine.values[source].clone());
    }

    fn load_global(&mut self) {
        let kind = self.kinds[GLOBAL];
        self.op(kind, format!("ml_program.global_load @{} : {kind}", self.global), |v| v[GLOBAL].clone());
    }
}
