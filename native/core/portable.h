// What the GPU and the host compute with the same code, and so to the same bits.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

#ifdef __CUDACC__
#define PORTABLE __host__ __device__ inline
#else
#define PORTABLE inline
#endif

// For a loop whose loads should be in flight together, and for one that would take many registers.
#ifdef __CUDA_ARCH__
#define UNROLLED _Pragma("unroll 4")
#define NOT_UNROLLED _Pragma("unroll 1")
#else
#define UNROLLED
#define NOT_UNROLLED
#endif

namespace lightgbm_spark {

// A row's first and second derivative of the loss.
struct alignas(8) Gradient {
  float g, h;
};

// Gradients in fixed point. Integer sums and differences are exact in any order.
struct Sums {
  int64_t g, h;
};

PORTABLE Sums operator+(Sums a, Sums b) { return {a.g + b.g, a.h + b.h}; }
PORTABLE Sums operator-(Sums a, Sums b) { return {a.g - b.g, a.h - b.h}; }

// The fixed point of one tree. Both factors are powers of two, so the products are exact.
struct Scale {
  float g, h;

  PORTABLE Sums Fix(Gradient row) const { return {llrintf(row.g * g), llrintf(row.h * h)}; }
};

// The bits of a float that is not negative order as its values do, with NaN above them all.
PORTABLE uint32_t MagnitudeBits(float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits & 0x7fffffffu;
}

// Every random draw is a hash of what it is drawn for, so no draw depends on the order of others,
// on a thread or on a worker.
struct Key {
  uint64_t bits;

  PORTABLE Key With(uint64_t part) const {
    uint64_t x = bits * 0xd1342543de82ef95ull + part + 0x9e3779b97f4a7c15ull;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9ull;
    x = (x ^ x >> 27) * 0x94d049bb133111ebull;
    return {x ^ x >> 31};
  }
  PORTABLE double Uniform() const { return static_cast<double>(bits >> 11) * 0x1p-53; }
  // From 0 to count - 1, and 0 if there is no such number.
  PORTABLE int Below(int count) const { return count > 0 ? static_cast<int>(bits % count) : 0; }
};

// Each use of randomness has its own stream, even where the user gives all of them one seed.
enum class Stream { kRows = 1, kFeatures, kThresholds };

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

}  // namespace lightgbm_spark
