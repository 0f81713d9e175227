// Built once for each instruction set, with PYTREERAE_ISA naming its namespace.
#include <cstdint>

#include "kernels/simd/vector.h"
#include "kernels/stored_kernels.h"

namespace pytreerae::PYTREERAE_ISA {
namespace {

using Half = std::uint16_t;

constexpr int kSums = 4;  // of each kind, so that none waits for its own last step

PYTREERAE_INLINE float to_float(float number) { return number; }
PYTREERAE_INLINE float to_float(std::int8_t number) { return number; }
PYTREERAE_INLINE float to_float(Half bits) {
  return static_cast<float>(Eigen::numext::bit_cast<Eigen::half>(bits));
}

PYTREERAE_INLINE Vector load_widened(const float* from) { return load(from); }
#if defined(EIGEN_VECTORIZE_AVX512)
PYTREERAE_INLINE Vector load_widened(const Half* from) {
  return _mm512_cvtph_ps(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(from)));
}
PYTREERAE_INLINE Vector load_widened(const std::int8_t* from) {
  const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(from));
  return _mm512_cvtepi32_ps(_mm512_cvtepi8_epi32(bytes));
}
#elif defined(EIGEN_VECTORIZE_AVX2)
PYTREERAE_INLINE Vector load_widened(const Half* from) {
  return _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from)));
}
PYTREERAE_INLINE Vector load_widened(const std::int8_t* from) {
  const __m128i bytes = _mm_loadl_epi64(reinterpret_cast<const __m128i*>(from));
  return _mm256_cvtepi32_ps(_mm256_cvtepi8_epi32(bytes));
}
#else
template <class Number>
PYTREERAE_INLINE Vector load_widened(const Number* from) {
  float lanes[kLanes];
  for (int i = 0; i < kLanes; ++i) lanes[i] = to_float(from[i]);
  return load(lanes);
}
#endif

PYTREERAE_INLINE float total(const Vector (&sums)[kSums]) {
  return simd::predux(simd::padd(simd::padd(sums[0], sums[1]), simd::padd(sums[2], sums[3])));
}

// The processor fetches ahead by itself, and hints would only slow it.
template <class Number>
RowProducts multiply_row(const void* row, const float* query, int width) {
  constexpr int kStep = kSums * kLanes;
  const Number* numbers = static_cast<const Number*>(row);
  Vector with_query[kSums];
  Vector with_itself[kSums];
  for (int v = 0; v < kSums; ++v) with_query[v] = with_itself[v] = splat(0);

  int i = 0;
  for (; i + kStep <= width; i += kStep) {
    PYTREERAE_UNROLL
    for (int v = 0; v < kSums; ++v) {
      const Vector values = load_widened(numbers + i + v * kLanes);
      with_query[v] = simd::pmadd(values, load(query + i + v * kLanes), with_query[v]);
      with_itself[v] = simd::pmadd(values, values, with_itself[v]);
    }
  }
  for (; i < width; i += kLanes) {
    const int size = smaller(kLanes, width - i);
    float lanes[kLanes] = {};
    for (int j = 0; j < size; ++j) lanes[j] = to_float(numbers[i + j]);
    const Vector values = load(lanes);
    with_query[0] = simd::pmadd(values, load_part(query + i, size, 0), with_query[0]);
    with_itself[0] = simd::pmadd(values, values, with_itself[0]);
  }
  return {total(with_query), total(with_itself)};
}

template <class Number>
void widen_row(const void* row, int width, float* floats) {
  const Number* numbers = static_cast<const Number*>(row);
  int i = 0;
  for (; i + kLanes <= width; i += kLanes) store(floats + i, load_widened(numbers + i));
  for (; i < width; ++i) floats[i] = to_float(numbers[i]);
}

}  // namespace

// In the order of StoredNumber.
extern const StoredKernels kStoredKernels[];
const StoredKernels kStoredKernels[] = {
    {sizeof(float), multiply_row<float>, widen_row<float>},
    {sizeof(Half), multiply_row<Half>, widen_row<Half>},
    {sizeof(std::int8_t), multiply_row<std::int8_t>, widen_row<std::int8_t>},
};

}  // namespace pytreerae::PYTREERAE_ISA
