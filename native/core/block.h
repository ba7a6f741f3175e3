// Lets the threads of a block work together, in code that compiles for both the GPU and the host.
//
// A block operation is a sequence of steps. On the GPU, all threads run a step at once and then
// wait for each other. The host runs each step as a loop over the threads. Code between the steps
// runs in every thread of the GPU, so it may only read.
#pragma once

#include "core/portable.h"

namespace lightgbm_spark {

constexpr int kBlockThreads = 256;

PORTABLE int PowerOfTwoFrom(int least) {
  int power = 1;
  while (power < least) power *= 2;
  return power;
}

// Calls `step` with the number of each of the block's first `threads` threads.
template <class Step>
PORTABLE void InStep(int threads, Step step) {
#ifdef __CUDA_ARCH__
  if (static_cast<int>(threadIdx.x) < threads) step(static_cast<int>(threadIdx.x));
  __syncthreads();
#else
  // Backwards, so that a step which counts on the order of the threads is found out.
  for (int thread = Min(threads, kBlockThreads); thread-- > 0;) step(thread);
#endif
}

// Calls `step` with each index below `count`, which may be more than the block has threads.
template <class Step>
PORTABLE void ForEachInStep(int count, Step step) {
  InStep(count, [&](int thread) {
    for (int index = thread; index < count; index += kBlockThreads) step(index);
  });
}

// A value that each thread keeps from one step to the next.
template <class T>
struct PerThread {
#ifdef __CUDA_ARCH__
  T value;
  PORTABLE T& operator[](int) { return value; }
#else
  T values[kBlockThreads];
  PORTABLE T& operator[](int thread) { return values[thread]; }
#endif
};

// Reduces `count` items to `winners`, both of which are powers of two. Item n is left with the best
// of the items whose index is n modulo `winners`.
template <class T, class Beats>
PORTABLE void KeepBest(T* items, int count, int winners, Beats beats) {
  for (int half = count / 2; half >= winners; half /= 2) {
    InStep(half, [&](int at) {
      if (beats(items[at + half], items[at])) items[at] = items[at + half];
    });
  }
}

// Combines `term(n)` for all n below `count`, in an order that depends on the count alone. Every
// thread gets the result. `scratch` must have room for kBlockThreads values.
template <class T, class Term, class Combine>
PORTABLE T Combined(int count, T* scratch, T neutral, Term term, Combine combine) {
  const int threads = PowerOfTwoFrom(Min(count, kBlockThreads));
  InStep(0, [](int) {});  // All threads must have read an earlier result by now.
  InStep(threads, [&](int thread) {
    T own = neutral;
    for (int64_t n = thread; n < count; n += threads) own = combine(own, term(static_cast<int>(n)));
    scratch[thread] = own;
  });
  for (int half = threads / 2; half > 0; half /= 2)
    InStep(half, [&](int at) { scratch[at] = combine(scratch[at], scratch[at + half]); });
  return scratch[0];
}

template <class T, class Term>
PORTABLE T Summed(int count, T* scratch, Term term) {
  return Combined(count, scratch, T{}, term, [](T a, T b) { return a + b; });
}

}  // namespace lightgbm_spark
