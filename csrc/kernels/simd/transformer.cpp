// Built once for each instruction set, with PYTREERAE_ISA naming its namespace.
#include "kernels/simd/transformer_attention.h"
#include "kernels/simd/transformer_rows.h"

namespace pytreerae::PYTREERAE_ISA {

extern const TransformerKernels kTransformerKernels;
const TransformerKernels kTransformerKernels = {
    attend_head,  attend_head_backward,  normalise_row, normalise_row_backward,
    activate_row, activate_row_backward, rotate_row,
};

}  // namespace pytreerae::PYTREERAE_ISA
