#include "border.h"
#include "search/spanning_tree.h"

namespace pytreerae::bindings {
namespace {

// It points into itself, so it stays where it is made.
struct CheckedArcs : Arcs {
  CheckedArcs(const py::array& dependent_array, const py::array& head_array,
              const py::array& distance_array, const py::array& start_array, int row_width,
              int most_distance) {
    require(most_distance >= 0 && most_distance < INT_MAX / 8, "reach", "is out of range");
    width = row_width;
    reach = most_distance;
    dependents = input_rows(dependent_array, "dependents", kAnySize, width);
    heads = input_rows(head_array, "heads", dependents.count, width);
    distances = input_rows(distance_array, "distances", dependents.count, 2 * reach + 1);
    sentences = extent(start_array, 0) - 1;
    require(sentences >= 0, "starts", "is empty");
    own_starts = run_starts(start_array, "starts", sentences, dependents.count, 1);
    starts = own_starts.data();
  }
  CheckedArcs(const CheckedArcs&) = delete;

  Indices own_starts;
};

py::array_t<float> checked_arc_loss(const py::array& dependents, const py::array& heads,
                                    const py::array& distances, const py::array& starts, int width,
                                    int reach, const py::array& gold, const py::array& ddependents,
                                    const py::array& dheads, const py::array& ddistances) {
  const CheckedArcs arcs(dependents, heads, distances, starts, width, reach);
  const int size = arcs.dependents.count;
  const Indices rows = indices(gold, "gold", {size}, size);
  for (int s = 0; s < arcs.sentences; ++s) {
    for (int d = arcs.starts[s]; d < arcs.starts[s + 1]; ++d) {
      require(rows[d] >= arcs.starts[s] && rows[d] < arcs.starts[s + 1], "gold",
              "has a head outside its sentence");
    }
  }
  const Rows of_dependents = output_rows(ddependents, "ddependents", size, width);
  const Rows of_heads = output_rows(dheads, "dheads", size, width);
  const Rows of_distances = output_rows(ddistances, "ddistances", size, 2 * reach + 1);
  py::array_t<float> losses(size);
  float* out = losses.mutable_data();
  {
    const Unlocked unlocked;
    arc_loss(arcs, rows.data(), out, of_dependents, of_heads, of_distances);
  }
  return losses;
}

py::array_t<int> checked_best_trees(const py::array& dependents, const py::array& heads,
                                    const py::array& distances, const py::array& starts, int width,
                                    int reach) {
  const CheckedArcs arcs(dependents, heads, distances, starts, width, reach);
  py::array_t<int> best(arcs.dependents.count);
  int* out = best.mutable_data();
  {
    const Unlocked unlocked;
    best_trees(arcs, out);
  }
  return best;
}

}  // namespace

void bind_parsing(py::module_& module) {
  module.def("arc_loss", &checked_arc_loss);
  module.def("best_trees", &checked_best_trees);
}

}  // namespace pytreerae::bindings
