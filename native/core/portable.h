// Basic types and arithmetic that compile for both the GPU and the host, so that both compute the
// same bits.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

#ifdef __CUDACC__
#define PORTABLE __host__ __device__ inline
#else
#define PORTABLE inline
#endif

// Unrolling lets a loop's loads overlap. NOT_UNROLLED is for loops that would use many registers.
#ifdef __CUDA_ARCH__
#define UNROLLED _Pragma("unroll 4")
#define FULLY_UNROLLED _Pragma("unroll")
#define NOT_UNROLLED _Pragma("unroll 1")
#else
#define UNROLLED
#define FULLY_UNROLLED
#define NOT_UNROLLED
#endif

namespace lightgbm_spark {

// A row's first and second derivative of the loss.
struct alignas(8) Gradient {
  float g, h;
};

// A gradient that `use_quantized_grad` has rounded. It is already in fixed point.
struct alignas(2) QuantizedGradient {
  int8_t g;
  uint8_t h;
};

// Gradients in fixed point. Integer sums and differences are exact in any order.
struct Sums {
  int64_t g, h;
};

PORTABLE Sums operator+(Sums a, Sums b) { return {a.g + b.g, a.h + b.h}; }
PORTABLE Sums operator-(Sums a, Sums b) { return {a.g - b.g, a.h - b.h}; }

// The factors that convert one tree's gradients to fixed point (see tree/fixed_point.h). Unless
// the gradients are quantized, both are powers of two, so the products are exact.
struct Scale {
  float g, h;

  PORTABLE Sums Fix(Gradient row) const { return {llrintf(row.g * g), llrintf(row.h * h)}; }
  bool operator==(const Scale& other) const { return g == other.g && h == other.h; }
};

// Returns the bits of |value|. They sort as the magnitudes do, with NaN above all numbers.
PORTABLE uint32_t MagnitudeBits(float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits & 0x7fffffffu;
}

PORTABLE float FromMagnitudeBits(uint32_t bits) {
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

// `value` must not be 0.
PORTABLE int LeadingZeros(uint64_t value) {
#ifdef __CUDA_ARCH__
  return __clzll(value);
#else
  return __builtin_clzll(value);
#endif
}

PORTABLE int CountOnes(uint64_t value) {
#ifdef __CUDA_ARCH__
  return __popcll(value);
#else
  return __builtin_popcountll(value);
#endif
}

PORTABLE int OnesBelow(uint64_t value, int bit) {
  return CountOnes(value & ((uint64_t{1} << bit) - 1));
}

// Returns an integer that sorts as `value` does, with -0 equal to 0. No number maps to 0.
PORTABLE uint64_t OrderedBits(double value) {
  constexpr uint64_t kSign = uint64_t{1} << 63;
  uint64_t bits;
  value += 0.0;
  memcpy(&bits, &value, sizeof bits);
  return bits & kSign ? ~bits : bits | kSign;
}

inline double FromOrderedBits(uint64_t key) {
  constexpr uint64_t kSign = uint64_t{1} << 63;
  const uint64_t bits = key & kSign ? key ^ kSign : ~key;
  double value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

// A stateless source of random numbers. Each draw is a hash of what it is for, such as the seed,
// the round and the row, so it does not depend on the order of draws, the thread or the worker.
struct Key {
  uint64_t bits;

  PORTABLE Key With(uint64_t part) const {
    uint64_t x = bits * 0xd1342543de82ef95ull + part + 0x9e3779b97f4a7c15ull;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9ull;
    x = (x ^ x >> 27) * 0x94d049bb133111ebull;
    return {x ^ x >> 31};
  }
  PORTABLE double Uniform() const { return static_cast<double>(bits >> 11) * 0x1p-53; }
  // Returns a number from 0 to count - 1, or 0 if `count` is not positive.
  PORTABLE int Below(int count) const { return count > 0 ? static_cast<int>(bits % count) : 0; }
};

// Each use of randomness has its own stream, even where the user gives all of them one seed.
enum class Stream { kRows = 1, kFeatures, kThresholds, kRounding };

inline Key KeyFor(Stream stream, int seed) { return Key{static_cast<uint64_t>(stream)}.With(seed); }

template <class T>
PORTABLE T Min(T a, T b) {
  return b < a ? b : a;
}

template <class T>
PORTABLE T Max(T a, T b) {
  return a < b ? b : a;
}

PORTABLE int64_t DivideUp(int64_t count, int64_t by) { return (count + by - 1) / by; }

struct Division {
  int quotient, rest;
};

// Splits a flat thread index in two. A GPU divides far faster in 32 bits, which are usually enough.
PORTABLE Division Divide(int64_t index, int by) {
  const int64_t quotient =
      index >> 32 ? index / by : static_cast<uint32_t>(index) / static_cast<uint32_t>(by);
  return {static_cast<int>(quotient), static_cast<int>(index - quotient * by)};
}

// The exponential function, within one unit of the last place. The libraries of the GPU and of the
// host round theirs differently, and the gradients must be the same bits on both.
PORTABLE double Exp(double x) {
  if (x != x) return x;
  x = Max(-750.0, Min(710.0, x));
  // e^x = 2^twos * e^rest, and the rest is so small that 14 terms of the series are enough.
  const double twos = rint(x * 0x1.71547652b82fep0);
  const double rest = fma(-twos, 0x1.abc9e3b39803fp-56, fma(-twos, 0x1.62e42fefa39efp-1, x));
  double sum = fma(rest, 1.0 / 6227020800, 1.0 / 479001600);
  sum = fma(fma(fma(sum, rest, 1.0 / 39916800), rest, 1.0 / 3628800), rest, 1.0 / 362880);
  sum = fma(fma(fma(sum, rest, 1.0 / 40320), rest, 1.0 / 5040), rest, 1.0 / 720);
  sum = fma(fma(fma(sum, rest, 1.0 / 120), rest, 1.0 / 24), rest, 1.0 / 6);
  sum = fma(fma(fma(sum, rest, 0.5), rest, 1.0), rest, 1.0);
  return ldexp(sum, static_cast<int>(twos));
}

// Many threads of a kernel may call these functions on one address. The host runs a kernel
// in a single thread, so it needs no atomics.
PORTABLE int64_t AtomicAdd(int64_t* sum, int64_t value) {
#ifdef __CUDA_ARCH__
  return atomicAdd(reinterpret_cast<unsigned long long*>(sum), value);
#else
  return (*sum += value) - value;
#endif
}

PORTABLE int AtomicAdd(int* sum, int value) {
#ifdef __CUDA_ARCH__
  return atomicAdd(sum, value);
#else
  return (*sum += value) - value;
#endif
}

PORTABLE void AtomicOr(uint32_t* word, uint32_t bits) {
#ifdef __CUDA_ARCH__
  atomicOr(word, bits);
#else
  *word |= bits;
#endif
}

PORTABLE void AtomicMax(uint64_t* largest, uint64_t value) {
  // Most threads can tell by a plain read that they have nothing to write.
  if (value <= *largest) return;
#ifdef __CUDA_ARCH__
  atomicMax(reinterpret_cast<unsigned long long*>(largest), value);
#else
  *largest = value;
#endif
}

}  // namespace lightgbm_spark
