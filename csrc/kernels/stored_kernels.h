// Reading vectors in the type that a user stored them in. As in kernels.h, only plain data crosses
// this border. Nothing here needs padding.
#pragma once

namespace pytreerae {

enum class StoredNumber { float32, float16, int8 };

// A row's product with a query, and with itself.
struct RowProducts {
  float with_query;
  float with_itself;
};

// The kernels of one type of number. Equal values give the same bits in every type.
struct StoredKernels {
  int number_bytes;
  // Takes one pass over the row.
  RowProducts (*multiply)(const void* row, const float* query, int width);
  void (*widen)(const void* row, int width, float* floats);
};

const StoredKernels& stored_kernels(StoredNumber number);

}  // namespace pytreerae
