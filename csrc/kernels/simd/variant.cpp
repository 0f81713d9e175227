// Built once for each instruction set, with PYTREERAE_ISA naming its namespace.
#include "kernels/simd/elementwise.h"
#include "kernels/simd/gates.h"
#include "kernels/simd/hadamard.h"
#include "kernels/simd/narrow.h"
#include "kernels/simd/products.h"
#include "kernels/simd/search.h"
#include "kernels/simd/unpacked.h"
#include "kernels/simd/updates.h"

namespace pytreerae::PYTREERAE_ISA {

extern const Kernels kKernels;
const Kernels kKernels = {
    kLanes,
    kPanelWidth,
    multiply,
    multiply_unpacked<false>,
    multiply_unpacked<true>,
    transform,
    transform_transposed,
    sum_outer_products,
    update_panel,
    transpose_panel,
    adagrad,
    widen,
    add_scaled,
    sum_rows,
    add_product,
    dot,
    tanh,
    tanh_backward,
    exp_and_sum,
    maximum,
    lstm_cell,
    lstm_cell_backward,
    scan,
    score_codes,
};

}  // namespace pytreerae::PYTREERAE_ISA
