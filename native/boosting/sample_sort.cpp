#include "boosting/sample_sort.h"

#include <cmath>
#include <cstdint>
#include <cstring>
#include <functional>
#include <numeric>
#include <vector>

// The bin finder has removed the NaNs by now.
template <>
void std::stable_sort<double*>(double* first, double* last) {
  constexpr int kDigitBits = 11, kDigits = 1 << kDigitBits;
  const size_t count = last - first;
  if (count < kDigits) return std::stable_sort(first, last, std::less<>());

  // Floats and small integers have few bits that vary, and the others need no pass. The sign's
  // pass is the last, and the values below 0 are then in falling order.
  const auto bits_of = [](double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits ^ uint64_t{1} << 63;
  };
  uint64_t varying = 0;
  for (size_t at = 0; at < count; ++at) varying |= bits_of(first[at]) ^ bits_of(*first);

  std::vector<double> other(count);
  double *from = first, *to = other.data();
  for (int shift = 0; shift < 64 && varying >> shift != 0; shift += kDigitBits) {
    shift += __builtin_ctzll(varying >> shift);
    const auto digit_of = [&](double value) { return bits_of(value) >> shift & (kDigits - 1); };
    std::vector<uint32_t> starts(kDigits + 1);
    for (size_t at = 0; at < count; ++at) ++starts[digit_of(from[at]) + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (size_t at = 0; at < count; ++at) to[starts[digit_of(from[at])]++] = from[at];
    std::swap(from, to);
  }
  if (from != first) std::copy_n(from, count, first);
  std::reverse(first,
               std::partition_point(first, last, [](double own) { return std::signbit(own); }));
}
