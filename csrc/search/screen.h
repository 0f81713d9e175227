// Upper bounds on cosines, from int8 products, which cost a fraction of the exact ones.
//
// A unit query q is rounded to q', and a unit row x to x', in steps of s. Then
//
//   q . x  =  q' . x'  +  (q - q') . x  +  q' . (x - x')
//          <= q' . x'  +  |q - q'|_2    +  |q'|_1 s / 2
//
// whatever the vectors are, so a pair whose bound is too low can be passed over with no risk.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/grouped_kernels.h"
#include "kernels/rows.h"
#include "runtime/buffer.h"
#include "weights/prepared_rows.h"

namespace pytreerae {

class Screen {
 public:
  // Rounds queries of unit length or of zeros, on every thread. `width` is at most
  // GroupedWeights::kMostInputs.
  Screen(const Rows& queries, int width);

  // bounds[r][q] >= the cosine of row r with query q, for each q from `first_query` on.
  // `rows` are at most kTaskRows of unit length, prepared for int8. `bounds` is padded.
  void bound(const PreparedRows& rows, int first_query, const Rows& bounds) const;

 private:
  void round_query(int query, const float* unit, float* scratch);
  unsigned char* lines_of(int group) const;

  int count_;
  int width_;
  int steps_;
  // The rounded queries, as the parts of a GroupedMatrix.
  Buffer lines_;
  std::vector<float> scales_;
  std::vector<std::int32_t> sums_;
  std::vector<std::uint16_t> orders_;
  std::vector<float> errors_;  // |q - q'|_2
  std::vector<float> sizes_;   // |q'|_1
};

}  // namespace pytreerae
